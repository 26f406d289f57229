about: A downgrade that EKS would refuse touches nothing.
unsure: [nodegroupsRollBack]
cluster: { version: 1.32, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.31", OnLowerVersion: Downgrade }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [in-place, "1.32", DowngradeEligibility], changes: [] }
  - upgrade: { Version: "1.33" }
  - upgrade: { Version: "1.31", OnLowerVersion: Downgrade }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [one minor, DowngradeEligibility], changes: [] }
  - outside: { insights: [{ name: API usage, rollback: true }] }
  - upgrade: { Version: "1.32", OnLowerVersion: Downgrade }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [insight API usage, RollbackInsights], changes: [] }
  - outside: { insights: [{ name: API usage, rollback: true, status: WARNING }] }
  - upgrade: { Version: "1.32", OnLowerVersion: Downgrade }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [node group workers, Nodes.BlueGreen], changes: [] }
    expectIf:
      nodegroupsRollBack: { status: Complete, changes: [nodegroup workers 1.32, control-plane 1.32] }
  - if: [nodegroupsRollBack]
    upgrade: { Version: "1.33" }
  - wait: 169h
  - upgrade: { Version: "1.32", OnLowerVersion: Downgrade }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [days, DowngradeEligibility], changes: [] }
