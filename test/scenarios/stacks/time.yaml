about: A run that cannot end within its operation is refused beforehand. The bakes that are counted do take place.
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 2 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Continues: true }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [Continues, LastLink], changes: [] }
  - upgrade: { Version: "1.33", TimeoutMinutes: 30, HealthGate: { BakeMinutes: 10 } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [bake, 30 minutes, "[Timeout]"], changes: [] }
  - only: custom
    upgrade: { Version: "1.33", HealthGate: { BakeMinutes: 20 } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [custom resource*53, "[Timeout]"], changes: [] }
  - only: registry
    upgrade: { Version: "1.33", HealthGate: { BakeMinutes: 30 } }
    expect: { status: Complete, atLeast: 100m }
