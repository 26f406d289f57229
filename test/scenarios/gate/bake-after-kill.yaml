about: An update is baked even if the invocation is killed after EKS has accepted it and before its ID is saved.
cluster: { version: 1.32, nodegroups: { apps: { size: 1 }, system: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - say: Each cancel comes during the bake, so the next group must not have started.
    upgrade: &baked { Version: "1.33", HealthGate: { BakeMinutes: 12 } }
    crashes: [{ call: eks:UpdateClusterVersion, kind: kill-after }]
    when: [{ line: finished control-plane, after: 10m, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, changes: [control-plane 1.33] }
  - upgrade: *baked
    crashes: [{ call: eks:UpdateNodegroupVersion apps, kind: kill-after }]
    when: [{ line: finished nodegroup apps, after: 10m, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, changes: [nodegroup apps 1.33] }
  - upgrade: *baked
    expect: { status: Complete, changes: [nodegroup system 1.33] }
