about: The gate reads log alarms and composite alarms as it reads metric alarms.
alarms: { panics: LogAlarm ALARM, checkout: CompositeAlarm ALARM }
cluster: { version: 1.32 }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", HealthGate: { BakeMinutes: 5, Alarms: [panics, checkout] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [alarm panics*firing*alarm checkout*firing, "[Alarm]"], changes: [] }
  - outside: { alarms: { panics: LogAlarm OK, checkout: CompositeAlarm OK } }
  - upgrade: { Version: "1.33", HealthGate: { BakeMinutes: 5, Alarms: [panics, checkout] } }
    expect: { status: Complete, changes: [control-plane 1.33] }
