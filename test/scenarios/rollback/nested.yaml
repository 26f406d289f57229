about: A nested stack's rollback is recognised by its root.
nested: true
unsure: [nestedRollbackLooksLikeUpdate]
cluster: { version: 1.32, nodegroups: { workers: {} } }
steps:
  - upgrade: { Version: "1.32", NodeRefresh: one, OnLowerVersion: Fail }
  - upgrade: { Version: "1.33", NodeRefresh: two, OnLowerVersion: Fail }
    updates: [{ of: nodegroup, fail: NodeCreationFailure }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Held }
  - upgrade: { Version: "1.33", NodeRefresh: two, OnLowerVersion: Fail }
    fails: [Sibling]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Held, changes: [nodegroup workers] }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [] }
