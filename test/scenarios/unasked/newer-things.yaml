about: A newer AMI and a newer default add-on change nothing by themselves, nor after a run was rolled back.
cluster: { version: 1.32, addons: { coredns: {} }, nodegroups: { workers: {} } }
steps:
  - outside:
      publishImages: [1.32]
      publishAddons: { coredns: { version: v1.11.5-eksbuild.1, from: 1.32, to: 1.34, defaultFor: [1.32] } }
  - upgrade: { Version: "1.32" }
    expect: { status: Complete, changes: [] }
  - upgrade: { Version: "1.32", TimeoutMinutes: 90, Nodes: { MaxParallelGroups: 3 } }
    expect: { status: Complete, changes: [], count: { invoke Upgrade UPDATE: 1 } }
  - upgrade: { Version: "1.32", NodeRefresh: cve }
    updates: [{ of: nodegroup, fail: NodeCreationFailure }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE }
  - upgrade: { Version: "1.32", TimeoutMinutes: 60 }
    expect: { changes: [] }
  - upgrade: { Version: "1.33" }
    updates: [{ of: nodegroup, fail: NodeCreationFailure }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE }
  - upgrade: { Version: "1.32", TimeoutMinutes: 30 }
    expect: { status: Held, changes: [] }
