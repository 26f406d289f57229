about: A 409 is waited out for as long as an update runs, but only for a while when none does.
only: registry # It waits for longer than a custom resource may.
cluster: { version: 1.32, access: true, nodegroups: { blue: { size: 1 }, green: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - outside: { failNodegroups: { blue: CREATE_FAILED } }
  - say: A failed old group of a pair could not be emptied, so it is not drained either.
    upgrade: { Version: "1.32", Nodes: { BlueGreen: [{ Old: blue, New: green }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [CREATE_FAILED, NodeGroupState], never: [kubernetes:PatchNode] }
  - outside: { failNodegroups: { blue: DEGRADED } }
  - upgrade: { Version: "1.32", Nodes: { BlueGreen: [{ Old: blue, New: green }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: ResourceConflict, reason: [eks:UpdateNodegroupConfig, DEGRADED, 10 minutes], atLeast: 10m, within: 15m }
  - outside: { deleteNodegroups: [blue], reconfigure: 70m }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, atLeast: 80m }
  - outside: { hiddenUpdate: 100h }
  - upgrade: { Version: "1.34" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: ResourceConflict, reason: [eks:UpdateClusterVersion, 60 minutes], changes: [], within: 70m }
