about: Insights in ERROR are overridden only when waived.
unsure: [insightsBlock]
cluster: { version: 1.32, insights: [{ name: Kubelet version skew }] }
steps:
  - upgrade: { Version: "1.32" }
  - if: [insightsBlock]
    upgrade: { Version: "1.33" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [UpgradeInsights], changes: [] }
  - upgrade: { Version: "1.33", Preflight: { Waive: [UpgradeInsights] } }
    expect: { version: 1.33 }
