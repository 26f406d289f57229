about: A flag that the new kubelet has dropped stops the upgrade before the control plane moves.
launchTemplates:
  # kubelet: {flags: [--pod-infra-container-image=hunter2]}
  nodes: { UserData: a3ViZWxldDoge2ZsYWdzOiBbLS1wb2QtaW5mcmEtY29udGFpbmVyLWltYWdlPWh1bnRlcjJdfQ== }
cluster: { version: 1.33, nodegroups: { workers: { size: 1, launchTemplate: nodes } } }
steps:
  - upgrade: { Version: "1.33" }
  - upgrade: { Version: "1.34" }
  - upgrade: { Version: "1.35" }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: InvalidRequest
      reason: [node group workers, --pod-infra-container-image, VersionTrap]
      never: ["log *hunter2*"]
      changes: []
  - say: Waived, the new nodes never join.
    upgrade: { Version: "1.35", Preflight: { Waive: [VersionTrap] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [NodeCreationFailure], version: 1.35 }
  - say: What counts is the version of the launch template that the group is about to get.
    outside: { launchTemplates: { nodes: { UserData: a3ViZWxldDoge30= } } }
  - upgrade: { Version: "1.35", Nodes: { Groups: [{ Name: workers, LaunchTemplateVersion: "2" }] } }
    expect: { status: Complete, changes: [nodegroup workers 1.35] }
