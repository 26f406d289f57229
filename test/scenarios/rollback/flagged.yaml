about: An event that is flagged as a rollback succeeds though neither the stack nor the table can be read.
only: registry
unsure: [rollbackIsFlagged]
cluster: { version: 1.33, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.33" }
  - upgrade: { Version: "1.32" }
    fails: [Sibling]
    when: [{ line: Sibling UPDATE_FAILED, faults: [{ call: "*", kind: denied }] }]
    expect: { stack: UPDATE_ROLLBACK_FAILED, breaks: [P2] }
    expectIf:
      rollbackIsFlagged: { stack: UPDATE_ROLLBACK_COMPLETE, status: Unknown, changes: [] }
  - say: The flag stops a run as the stack's status does.
    if: [rollbackIsFlagged]
    upgrade: { Version: "1.34" }
    when: [{ line: control-plane, after: 1m, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Held, changes: [control-plane 1.34], saw: [log *flag*rollback*] }
  - if: [rollbackIsFlagged]
    upgrade: { Version: "1.34" }
    expect: { status: Complete, changes: [nodegroup workers 1.34] }
