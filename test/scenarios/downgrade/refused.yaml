about: A downgrade that EKS would refuse touches nothing.
unsure: [nodegroupsRollBack]
cluster: { version: 1.32, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.31", OnLowerVersion: Downgrade }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [no in-place upgrade led to 1.32], changes: [] }
  - upgrade: { Version: "1.33" }
  - upgrade: { Version: "1.31", OnLowerVersion: Downgrade }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [one minor only], changes: [] }
  - outside: { insights: [{ name: API usage, rollback: true }] }
  - upgrade: { Version: "1.32", OnLowerVersion: Downgrade }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [insight API usage, RollbackInsights], changes: [] }
  - outside: { insights: [{ name: API usage, rollback: true, status: WARNING }] }
  - upgrade: { Version: "1.32", OnLowerVersion: Downgrade }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [pair the two in Nodes.BlueGreen], changes: [] }
    expectIf:
      nodegroupsRollBack: { status: Complete, changes: [nodegroup workers 1.32, control-plane 1.32] }
  - if: [nodegroupsRollBack]
    upgrade: { Version: "1.33" }
  - wait: 169h
  - upgrade: { Version: "1.32", OnLowerVersion: Downgrade }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [the seven days for a downgrade ended], changes: [] }
