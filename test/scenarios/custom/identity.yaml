about: The physical ID is stable, so a changed ClusterName or Scope is refused. A failed Create is deleted.
only: custom
cluster: { version: 1.32 }
steps:
  - upgrade: { ClusterName: "no such\e[2J cluster", Version: "1.32" }
    expect: { stack: ROLLBACK_COMPLETE, saw: [invoke Upgrade DELETE] }
  - delete: true
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Scope: ControlPlane }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [ClusterName, Scope, shop, All], never: [invoke Upgrade DELETE], changes: [] }
  - upgrade: { ClusterName: other, Version: "1.32" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [ClusterName, Scope, shop, All], status: Complete }
