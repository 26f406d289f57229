about: The old group is not given up if the new one loses its nodes during the move.
cluster: { version: 1.32, access: true, scalingGroups: { blue: {}, green: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.32", Nodes: { JoinTimeoutMinutes: 3, BlueGreen: [{ Old: blue, New: green }] } }
    when: [{ line: "log *waiting*Auto Scaling group blue*", outside: { noCapacity: true, interrupt: [green] } }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [Auto Scaling group green, 0 of 1], scalingGroups: { blue: 1.32 size 3 } }
