about: After someone took the control plane back, only a changed Version upgrades it again.
cluster: { version: 1.32 }
steps:
  - upgrade: { Version: "1.33" }
  - wait: 1h
  - outside: { startHop: 1.32 }
  - wait: 1h
  - upgrade: { Version: "1.33", TimeoutMinutes: 90 }
    expect: { status: Partial, message: [Version 1.32*1.33], changes: [] }
  - upgrade: { Version: "1.33", NodeRefresh: now }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [Version 1.32*1.33], changes: [] }
  - outside: { loseRecords: true }
  - upgrade: { Version: "1.33" }
    expect: { status: Partial, changes: [] }
  - upgrade: { Version: "1.32" }
    expect: { status: Complete, changes: [] }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [control-plane 1.33] }
  - say: The same holds when an update, not the creation, did the upgrade.
    wait: 1h
  - outside: { startHop: 1.32 }
  - wait: 1h
  - upgrade: { Version: "1.33", TimeoutMinutes: 90 }
    expect: { status: Partial, changes: [] }
