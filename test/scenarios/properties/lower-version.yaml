about: A Version below the running one is held, unless the update asks for something else.
cluster: { version: 1.33, nodegroups: { workers: {} } }
steps:
  - upgrade: { Version: "1.32" }
    expect: { stack: ROLLBACK_COMPLETE, code: InvalidRequest, reason: [OnLowerVersion*Hold, Version to 1.33] }
  - delete: true
  - upgrade: { Version: "1.32", OnLowerVersion: Hold }
    expect: { status: Held, changes: [] }
  - upgrade: { Version: "1.32", NodeRefresh: now }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [add-ons, Version to 1.33], changes: [] }
  - upgrade: { Version: "1.33", OnLowerVersion: Fail }
  - upgrade: { Version: "1.32", OnLowerVersion: Fail }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [OnLowerVersion*Fail], changes: [] }
  - outside: { upgraded: 1.34 }
  - upgrade: { Version: "1.33", OnLowerVersion: Fail, TimeoutMinutes: 60 }
    expect: { status: Held, changes: [] }
