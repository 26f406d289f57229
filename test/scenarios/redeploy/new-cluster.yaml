about: A new cluster under the old name voids what was recorded.
cluster: { version: 1.32, nodegroups: { workers: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    fails: [Sibling]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE }
  - outside: { deleteCluster: true, cluster: { version: 1.32, nodegroups: { workers: {} } } }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [control-plane 1.33, nodegroup workers 1.33] }
