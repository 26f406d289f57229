about: The rollback completes with EKS down, with everything down, and with every permission gone.
cluster: { version: 1.31 }
steps:
  - upgrade: { Version: "1.31" }
  - upgrade: { Version: "1.32" }
    when: [{ line: control-plane, faults: [{ call: "eks:*", kind: unavailable }] }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Unknown, reason: [ServiceUnavailable], count: { eks:UpdateClusterVersion: 1 } }
  - upgrade: { Version: "1.33" }
    when: [{ line: control-plane, after: 1m, faults: [{ call: "*", kind: denied }] }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Unknown, code: AccessDenied, reason: [cloudformation:DescribeStacks], count: { eks:UpdateClusterVersion: 1 } }
  - wait: 15m
  - upgrade: { Version: "1.34" }
    fails: [Sibling]
    when: [{ line: Sibling UPDATE_FAILED, faults: [{ call: "*", kind: internal }] }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Unknown, count: { eks:UpdateClusterVersion: 1 } }
  - upgrade: { Version: "1.34" }
    expect: { status: Complete, changes: [] }
