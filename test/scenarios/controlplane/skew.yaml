about: No kubelet falls more than three minors behind.
cluster: { version: 1.32, nodegroups: { old: { version: 1.30, size: 1 }, new: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
    expect: { status: Partial, message: [node group old, "1.30"] }
  - upgrade: { Version: "1.34", Nodes: { Exclude: [old] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [node group old, KubeletSkew], changes: [] }
  - upgrade: { Version: "1.34" }
    expect: { changes: [control-plane 1.33, nodegroup old 1.33, control-plane 1.34, nodegroup new 1.34, nodegroup old 1.34] }
