about: A protected instance outlives its group's scaling to zero, so a rollback opens its node again.
cluster: { version: 1.32, access: true, scalingGroups: { blue: { size: 1, protected: true }, green: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.32", Nodes: { BlueGreen: [{ Old: blue, New: green }] } }
    when: [{ line: scaling-group blue emptied, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, scalingGroups: { blue: 1.32 size 0 max 0 } }
  - upgrade: { Version: "1.32", Nodes: { BlueGreen: [{ Old: blue, New: green }] } }
    expect: { status: Complete, scalingGroups: { blue: none size 0 max 0 } }
