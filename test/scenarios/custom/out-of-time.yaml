about: A resource that runs out of time stops safely and says how to go on.
only: custom
cluster: { version: 1.32, nodegroups: { a: { size: 15 }, b: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [custom resource, node group a, Continues], changes: [control-plane, nodegroup a] }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [nodegroup b] }
