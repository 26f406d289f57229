about: The registry type starts no work in Express mode, where the stack might not wait for it.
only: registry
unsure: [expressDoesNotWait, previousIsLastAttempt]
cluster: { version: 1.32, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.33" }
    express: true
    expect: { stack: ROLLBACK_COMPLETE, code: InvalidRequest, reason: [Express mode], changes: [] }
  - delete: true
  - say: What asks for no work succeeds.
    upgrade: { Version: "1.32" }
    express: true
    expect: { status: Complete }
  - upgrade: { Version: "1.32", TimeoutMinutes: 90 }
    express: true
    expect: { status: Complete }
  - upgrade: { Version: "1.32", NodeRefresh: now }
    express: true
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [Express mode, standard], changes: [] }
  - say: It does not ask for a retry either.
    upgrade: { Version: "1.33" }
    express: true
    faults: [{ call: eks:DescribeCluster, kind: throttled, times: 3 }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, changes: [] }
  - upgrade: { Version: "1.33" }
    express: true
    disableRollback: true
    expect: { stack: UPDATE_FAILED, code: InvalidRequest, reason: [Express mode], changes: [] }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [control-plane 1.33, nodegroup workers 1.33] }
