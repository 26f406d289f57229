about: With rollback disabled, the same deploy again finishes the group that failed.
unsure: [previousIsLastAttempt]
cluster: { version: 1.32, addons: { coredns: {} }, nodegroups: { a: {}, b: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    disableRollback: true
    updates: [{ of: nodegroup b, fail: NodeCreationFailure }]
    expect: { stack: UPDATE_FAILED }
  - upgrade: { Version: "1.33" }
    disableRollback: true
    expect: { status: Complete, changes: [nodegroup b] }
  - outside: { publishImages: [1.33] }
  - upgrade: { Version: "1.33", NodeRefresh: cve }
    disableRollback: true
    updates: [{ of: nodegroup b, fail: NodeCreationFailure }]
    expect: { stack: UPDATE_FAILED, changes: [nodegroup a, nodegroup b] }
  - upgrade: { Version: "1.33", NodeRefresh: cve }
    disableRollback: true
    expect: { status: Complete, changes: [nodegroup b] }
