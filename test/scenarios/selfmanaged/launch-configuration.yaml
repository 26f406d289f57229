about: A group with a launch configuration rolls to the one that the user has set.
cluster: { version: 1.32, access: true, scalingGroups: { old: { size: 2, launchConfiguration: true } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [launch configuration old-1, launch template, NodeImage], changes: [] }
  - upgrade: { Version: "1.33", Nodes: { Exclude: [old] } }
    expect: { status: Partial }
  - outside: { relaunch: { old: { launchConfiguration: true, version: 1.33 } } }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, scalingGroups: { old: 1.33 size 2 max 4 replaced 2 launches old-2 } }
