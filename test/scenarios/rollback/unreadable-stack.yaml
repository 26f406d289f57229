about: While the stack's state cannot be read, nothing starts.
cluster: { version: 1.33 }
steps:
  - upgrade: { Version: "1.33" }
  - upgrade: { Version: "1.34" }
    faults: [{ call: cloudformation:DescribeStacks, kind: denied }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Unknown, code: AccessDenied, reason: [cloudformation:DescribeStacks], changes: [] }
  - say: The record tells the rollback of a lowered version from an upgrade.
    upgrade: { Version: "1.32" }
    fails: [Sibling]
    faults: [{ call: cloudformation:DescribeStacks, kind: denied }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Unknown, changes: [] }
  - say: Without the table as well it cannot. This is the one rollback that fails, and continuing it clears that.
    upgrade: { Version: "1.32" }
    fails: [Sibling]
    when: [{ line: Sibling UPDATE_FAILED, faults: [{ call: "*", kind: denied }] }]
    expect: { stack: UPDATE_ROLLBACK_FAILED, breaks: [P2] }
  - rollBack: {}
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Complete }
