about: A redeploy keeps the release that EKS published when the run began, so no node is replaced twice.
unsure: [previousIsLastAttempt]
cluster: { version: 1.32, access: true, nodegroups: { apps: { size: 1 } }, scalingGroups: { web: { size: 3 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    disableRollback: true
    updates: [{ of: nodegroup apps, fail: NodeCreationFailure }]
    expect: { stack: UPDATE_FAILED, reason: [node group apps, NodeCreationFailure] }
  - outside: { publishImages: [1.33] }
  - upgrade: { Version: "1.33" }
    disableRollback: true
    expect: { status: Complete, nodegroups: { apps: 1.33 * 1.33.10-20260120 } }
  - upgrade: { Version: "1.34", Nodes: { Surge: 1 } }
    when: [{ line: instance web, after: 15s, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, scalingGroups: { web: 1.33+1.34 size 3 } }
  - outside: { publishImages: [1.34] }
  - upgrade: { Version: "1.34", Nodes: { Surge: 1 } }
    expect: { status: Complete, never: [launch-template, instance web 1.34], scalingGroups: { web: 1.34 size 3 } }
