about: EKS refuses to restore maxUnavailable while a group rolls. A rollback and a Delete succeed and say so, and the next request restores it, also without records.
cluster: { version: 1.33, nodegroups: { a: { size: 4, version: 1.32 }, b: { size: 4, version: 1.32 } } }
steps:
  - upgrade: { Version: "1.33" }
  - upgrade: &faster { Version: "1.33", NodeRefresh: now, Nodes: { MaxUnavailable: 2 } }
    updates: [{ of: nodegroup a, takes: 45m }]
    when: [{ line: nodegroup a, cancel: true }]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      message: [a keeps maxUnavailable 2 instead of 1*eks-upgrade cleanup]
      changes:
        - nodegroup-config a max-unavailable 2
        - nodegroup-config b max-unavailable 2
        - nodegroup a
        - nodegroup-config b max-unavailable 1
  - wait: 20m
  - outside: { loseRecords: true }
  - upgrade: { Version: "1.33", TimeoutMinutes: 50 }
    expect: { changes: [nodegroup-config a max-unavailable 1] }
  - upgrade: *faster
    updates: [{ of: nodegroup b, takes: 90m }]
    when: [{ line: nodegroup b, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, message: [b keeps maxUnavailable] }
  - delete: true
    expect: { changes: [], saw: [log *b keeps maxUnavailable*] }
