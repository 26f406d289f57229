about: A roll that EKS cannot interrupt does not start in what is left of a window. Without another in time, the run ends at once.
cluster: { version: 1.32, nodegroups: { a: { size: 5 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: &mornings { Version: "1.33", Schedule: { Windows: [{ Start: "08:30", Hours: 1 }] } }
    updates: [{ of: control-plane, takes: 12m }]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: NotStabilized
      reason: [Tue 2026-06-02 08:30 UTC, deploy again]
      saw: [event Upgrade Waiting *room*24 minutes*, event Upgrade Failed]
      changes: [control-plane 1.33]
      within: 20m
  - wait: 23h10m
  - upgrade: *mornings
    expect: { status: Complete, changes: [nodegroup a 1.33] }
