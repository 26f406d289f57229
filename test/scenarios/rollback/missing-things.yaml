about: The rollback and the deletion complete without the record, and without the cluster.
cluster: { version: 1.32, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    fails: [Sibling]
    when: [{ line: Sibling UPDATE_FAILED, outside: { loseRecords: true } }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Held }
  - upgrade: { Version: "1.34" }
    when: [{ line: control-plane, after: 1m, outside: { deleteCluster: true } }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Unknown, code: InvalidRequest, reason: [cluster shop, ClusterName] }
  - delete: true
    faults: [{ call: "*", kind: denied }]
    expect: { stack: DELETE_COMPLETE }
