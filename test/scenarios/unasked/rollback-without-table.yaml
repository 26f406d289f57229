about: A run stays rolled back even if its rollback could not reach the table.
cluster: { version: 1.32, nodegroups: { workers: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - outside: { publishImages: [1.32] }
  - upgrade: { Version: "1.32", NodeRefresh: cve }
    updates: [{ of: nodegroup, fail: NodeCreationFailure }]
    when: [{ line: Upgrade UPDATE_FAILED, faults: [{ call: "dynamodb:*", kind: internal }] }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE }
  - upgrade: { Version: "1.32", TimeoutMinutes: 60 }
    expect: { changes: [] }
