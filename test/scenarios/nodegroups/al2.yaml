about: Amazon Linux 2 has no image after 1.32, which is refused before the first hop.
cluster: { version: 1.31, nodegroups: { legacy: { amiType: AL2_x86_64 } } }
steps:
  - upgrade: { Version: "1.31" }
  - upgrade: { Version: "1.33" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [node group legacy, Amazon Linux 2, "1.32", Nodes.BlueGreen, NodeImage], changes: [] }
  - upgrade: { Version: "1.32" }
    expect: { status: Complete }
