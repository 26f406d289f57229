about: What cannot start in time, or fits no window, is refused at once, with the way out.
only: registry
cluster: { version: 1.32, nodegroups: { big: { size: 30 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Schedule: { TimeZone: Europe/Berlin, Windows: [{ Days: [Thu], Start: "01:00", Hours: 4 }] } }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: InvalidRequest
      reason: [TimeoutMinutes*720, deploy between Wed 2026-06-03 18:00 CEST and Thu 2026-06-04 01:00 CEST, "[Schedule]"]
      changes: []
      within: 5m
  - upgrade: { Version: "1.33", Schedule: { Freezes: [{ From: "2026-05-20", To: "2026-06-05" }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [Sat 2026-06-06 00:00 UTC, "[Schedule]"], changes: [], within: 5m }
  - upgrade: { Version: "1.33", Schedule: { Windows: [{ Start: "09:00", Hours: 2 }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [node group big*124 minutes, 3 hours, maxUnavailable, "WindowTooShort:big"], changes: [], within: 5m }
  - upgrade: { Version: "1.33", Schedule: { TimeZone: Europe/Berln } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [Schedule.TimeZone], changes: [] }
  - upgrade: { Version: "1.33", Schedule: { Windows: [{ Start: "09:00", Hours: 2 }] }, Preflight: { Waive: ["WindowTooShort:big"] } }
    updates: [{ of: "*", takes: 1m }]
    expect: { status: Complete, within: 15m }
