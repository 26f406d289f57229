about: A Create that fails half-way is deleted without harm, and another can go on.
cluster: { version: 1.32, nodegroups: { workers: {} } }
steps:
  - upgrade: { Version: "1.33" }
    updates: [{ of: nodegroup, fail: NodeCreationFailure }]
    expect: { stack: ROLLBACK_COMPLETE, saw: [invoke Upgrade DELETE] }
  - delete: true
  - upgrade: { Version: "1.33" }
    expect: { status: Partial, changes: [] }
  - upgrade: { Version: "1.33", NodeRefresh: now }
    expect: { status: Complete, changes: [nodegroup workers 1.33] }
  - delete: true
    expect: { changes: [], version: 1.33 }
