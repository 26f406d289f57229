about: After an upgrade made outside the stack, an unrelated change succeeds and Read shows the drift.
cluster: { version: 1.32, nodegroups: { workers: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - drift: {}
  - outside: { upgraded: 1.33 }
  - upgrade: { Version: "1.32", TimeoutMinutes: 90 }
    expect: { status: Held, changes: [] }
  - drift: { Version: "1.33" }
  - upgrade: { Version: "1.33", TimeoutMinutes: 90 }
    expect: { status: Complete, changes: [nodegroup workers 1.33] }
  - drift: {}
