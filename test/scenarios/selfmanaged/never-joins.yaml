about: If new nodes do not join they are removed, the template goes back in each of its forms, and the old nodes stay.
cluster:
  version: 1.32
  access: true
  scalingGroups:
    a: { max: 3 }
    b: { launchTemplateVersion: $Latest }
    c: { launchTemplateVersion: $Default }
brokenImages: 1.33
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Nodes: { MaxParallelGroups: 3, Surge: 3, JoinTimeoutMinutes: 3 } }
    disableRollback: true
    expect:
      stack: UPDATE_FAILED
      code: NotStabilized
      reason: [Auto Scaling group a, 3 minutes]
      count: { launched: 3 }
      scalingGroups:
        a: 1.32 size 3 max 3 replaced 1 launches 1 for 1.32
        b: 1.32 size 3 max 6 replaced 1 launches $Latest for 1.32
        c: 1.32 size 3 max 6 replaced 1 launches $Default for 1.32
  - outside: { noCapacity: true }
  - upgrade: { Version: "1.33", Nodes: { JoinTimeoutMinutes: 3 } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [sufficient capacity], scalingGroups: { a: 1.32 size 3 max 3 * launches 1 for 1.32 } }
  - outside: { mended: true }
  - upgrade: { Version: "1.33", Nodes: { MaxParallelGroups: 3, Surge: 3 } }
    expect: { status: Complete }
