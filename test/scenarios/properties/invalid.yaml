about: Bad properties are named, change nothing and never hold up a rollback or the next update.
unsure: [previousIsLastAttempt]
cluster: { version: 1.32 }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.3" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [quote, '"1.30"'], changes: [] }
  - upgrade: { Version: "1.33", Nodes: { MaxParalelGroups: 2, Force: maybe }, TimeoutMinutes: [1] }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: InvalidRequest
      reason: [MaxParalelGroups*MaxParallelGroups, Nodes.Force*true, TimeoutMinutes*number]
      changes: []
  - upgrade: { Version: latest }
    disableRollback: true
    expect: { stack: UPDATE_FAILED, code: InvalidRequest, reason: [Version, '"latest"'] }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [control-plane 1.33] }
