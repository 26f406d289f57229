about: An alarm that fires and clears while the control plane is updated stops the run before any node moves.
alarms: { errors: OK }
cluster: { version: 1.32, nodegroups: { apps: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: &gated { Version: "1.33", HealthGate: { Alarms: [errors] } }
    updates: [{ of: control-plane, takes: 15m }]
    when:
      - { line: control-plane, after: 3m, outside: { alarms: { errors: ALARM } } }
      - { line: control-plane, after: 9m, outside: { alarms: { errors: OK } } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [alarm errors], changes: [control-plane 1.33] }
  - say: The user has seen the failure, so the old alarm does not stop the next deploy.
    upgrade: *gated
    expect: { status: Complete, changes: [nodegroup apps 1.33] }
