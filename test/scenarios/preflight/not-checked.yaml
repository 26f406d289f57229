about: A check that cannot run says so, and does not stop the upgrade.
cluster: { version: 1.32 }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    faults: [{ call: eks:ListInsights, kind: internal }, { call: cloudformation:GetTemplate, kind: denied }]
    expect:
      version: 1.33
      saw: ["log *not-checked*eks:ListInsights*UpgradeInsights*", "log *not-checked*cloudformation:GetTemplate*"]
