about: The gate bakes after a hop, and an alarm stops the run before any node moves, between batches, and at the end.
alarms: { errors: OK, sparse: INSUFFICIENT_DATA }
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 3 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", HealthGate: { Alarms: [erors] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [alarm erors, HealthGate.Alarms, "[Alarm]"], changes: [] }
  - upgrade: { Version: "1.33", HealthGate: { BakeMinutes: 5, Alarms: [errors, sparse] } }
    when: [{ line: finished control-plane, after: 4m, outside: { alarms: { errors: ALARM } } }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [alarm errors], changes: [control-plane 1.33] }
  - outside: { alarms: { errors: OK } }
  - upgrade: { Version: "1.33", HealthGate: { BakeMinutes: 5, Alarms: [errors, sparse] } }
    when: [{ line: instance web, after: 4m, outside: { alarms: { errors: ALARM } } }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, count: { instance web 1.32: 1 } }
  - outside: { alarms: { errors: OK } }
  - upgrade: { Version: "1.33", HealthGate: { BakeMinutes: 5, Alarms: [errors, sparse] } }
    when: [{ line: instance web, nth: 2, after: 4m, outside: { alarms: { errors: ALARM } } }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, scalingGroups: { web: 1.33 size 3 } }
  - outside: { alarms: { errors: OK } }
  - upgrade: { Version: "1.33", HealthGate: { BakeMinutes: 5, Alarms: [errors, sparse] } }
    expect: { status: Complete, changes: [] }
