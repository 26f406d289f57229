about: A budget is overridden only when asked.
cluster: { version: 1.32, nodegroups: { workers: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    updates: [{ of: nodegroup, fail: PodEvictionFailure }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, nodegroups: { workers: 1.32 rolled 0 } }
  - upgrade: { Version: "1.33", Nodes: { Force: true } }
    updates: [{ of: nodegroup, fail: PodEvictionFailure }]
    expect: { nodegroups: { workers: 1.33 rolled 1 } }
