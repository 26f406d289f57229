about: A handler that only forwards the version fails in both reported ways.
cluster: { version: 1.32 }
steps:
  - upgrade: { Version: "1.32" }
  - outside: { upgraded: 1.33, addNodegroups: { workers: {} } }
  - upgrade: { Version: "1.33" }
    disableRollback: true
    expect: { stack: UPDATE_FAILED, reason: [from 1.33 to 1.33], breaks: [P1] }

  - outside: { cluster: { name: other, version: 1.31, upgradePolicy: STANDARD } }
  - stack: other
    upgrade: { ClusterName: other, Version: "1.31" }
  - stack: other
    upgrade: { ClusterName: other, Version: "1.32" }
    fails: [Sibling]
    expect: { stack: UPDATE_ROLLBACK_FAILED, breaks: [P2] }
