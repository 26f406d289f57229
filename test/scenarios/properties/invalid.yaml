about: Bad properties are named, change nothing and never hold up a rollback or the next update.
unsure: [previousIsLastAttempt]
cluster: { version: 1.32 }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.3" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: ['quote it, as "1.30"', InvalidRequest], changes: [] }
  - upgrade: { Version: "1.33", Nodes: { MaxParalelGroups: 2, Force: maybe }, TimeoutMinutes: [1] }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      reason: [did you mean MaxParallelGroups, Nodes.Force must be true or false, TimeoutMinutes must be a whole number]
      changes: []
  - upgrade: { Version: latest }
    disableRollback: true
    expect: { stack: UPDATE_FAILED, reason: [Version cannot be "latest"] }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [control-plane 1.33] }
