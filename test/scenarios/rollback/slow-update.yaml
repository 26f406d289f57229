about: A rollback's wait is bounded, and its message names what still runs.
cluster: { version: 1.32, nodegroups: { workers: { size: 30 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", TimeoutMinutes: 15 }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: NotStabilized
      reason: [TimeoutMinutes*15, node group workers]
      message: [EKS*still*node group workers]
      within: 50m
  - only: custom
    wait: 1h
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [], nodegroups: { workers: 1.33 rolled 1 } }
