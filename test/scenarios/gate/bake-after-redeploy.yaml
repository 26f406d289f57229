about: A cancel and a redeploy do not shorten the bake of a hop.
cluster: { version: 1.32, nodegroups: { apps: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: &baked { Version: "1.33", HealthGate: { BakeMinutes: 20 } }
    when: [{ line: finished control-plane, after: 2m, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, changes: [control-plane 1.33] }
  - say: This deploy is cancelled while the hop is still less than 20 minutes old.
    upgrade: *baked
    when: [{ line: stack UPDATE_IN_PROGRESS, after: 10m, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, changes: [] }
  - upgrade: *baked
    expect: { status: Complete, changes: [nodegroup apps 1.33] }
