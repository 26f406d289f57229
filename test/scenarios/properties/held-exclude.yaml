about: While Version is held, taking a deleted group off Nodes.Exclude asks for no work. Taking off a group that exists does.
cluster: { version: 1.32, nodegroups: { deleted: { size: 1 }, kept: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32", Nodes: { Exclude: [deleted, kept] } }
  - outside: { upgraded: 1.33, deleteNodegroups: [deleted] }
  - wait: 1h
  - upgrade: { Version: "1.32", Nodes: { Exclude: [kept] } }
    expect: { status: Held, changes: [] }
  - upgrade: { Version: "1.32" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [Version to 1.33], changes: [] }
