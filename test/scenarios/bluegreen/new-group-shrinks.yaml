about: The old group is not given up if the new one loses its nodes during the move.
cluster: { version: 1.32, access: true, scalingGroups: { blue: {}, green: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.32", Nodes: { JoinTimeoutMinutes: 3, BlueGreen: [{ Old: blue, New: green }] } }
    when: [{ line: "log *to empty*", outside: { noCapacity: true, interrupt: [green] } }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [so the old group stays], scalingGroups: { blue: 1.32 size 3 } }
