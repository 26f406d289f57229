about: An alarm that fires and clears while EKS rolls one group stops the run before the next group.
alarms: { errors: OK }
cluster: { version: 1.32, nodegroups: { apps: { size: 1 }, system: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: &gated { Version: "1.33", HealthGate: { Alarms: [errors] } }
    updates: [{ of: nodegroup apps, takes: 15m }]
    when:
      - { line: nodegroup apps, after: 3m, outside: { alarms: { errors: ALARM } } }
      - { line: nodegroup apps, after: 9m, outside: { alarms: { errors: OK } } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [alarm errors], changes: [control-plane 1.33, nodegroup apps 1.33] }
  - upgrade: *gated
    expect: { status: Complete, changes: [nodegroup system 1.33] }
