about: CloudFormation gets its answer after a failed PUT, a failed send, and a message that is dead-lettered.
only: custom
cluster: { version: 1.31 }
steps:
  - upgrade: { Version: "1.31" }
    faults: [{ call: answer, kind: internal, times: 10 }]
  - say: The first send fails, so nothing can go on.
    upgrade: { Version: "1.32" }
    faults: [{ call: sqs:SendMessage, kind: denied }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [sqs:SendMessage, not authorized], changes: [] }
  - say: A later one fails, so its message comes again.
    upgrade: { Version: "1.32" }
    faults: [{ call: sqs:SendMessage, kind: internal, nth: 5, times: 14 }]
    expect: { version: 1.32 }
  - say: The function dies on every message, and the dead letter stops the run.
    upgrade: { Version: "1.33" }
    when: [{ line: control-plane, crashes: [{ call: eks:DescribeUpdate, kind: kill-before, times: 10 }] }]
    updates: [{ of: control-plane, takes: 45m }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [function*fail], saw: [message *DeadLetters] }
  - say: It dies on the dead letter too.
    upgrade: { Version: "1.34" }
    when: [{ line: control-plane, crashes: [{ call: eks:DescribeUpdate, kind: kill-before, times: 11 }] }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InternalFailure, reason: [eks-upgrade cleanup], saw: [message *DeadLetters] }
  - say: It dies on the request itself.
    upgrade: { Version: "1.35" }
    crashes: [{ call: eks:DescribeCluster, kind: kill-before, times: 3 }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, saw: [message *DeadLetters], changes: [] }
