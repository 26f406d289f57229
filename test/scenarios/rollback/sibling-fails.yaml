about: The rollback after a sibling's failure completes, though EKS would accept the downgrade.
cluster: { version: 1.32 }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    fails: [Sibling]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      status: Held
      message: [Version to 1.33]
      changes: [control-plane 1.33]
      count: { eks:UpdateClusterVersion: 1 }
      metrics: { EKSUpgrade/NotComplete: 1 }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [] }
  - wait: 1m
  - say: EKS would have accepted it.
    outside: { startHop: 1.32 }
  - wait: 15m
    expect: { version: 1.32 }
