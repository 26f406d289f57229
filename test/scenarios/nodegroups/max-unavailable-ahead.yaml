about: Only the next group is raised ahead of its roll. If its turn does not come, by a failure or a pause, it gets its own value back.
cluster: { version: 1.33, nodegroups: { a: { version: 1.32 }, b: { version: 1.32 }, c: { version: 1.32 } } }
steps:
  - upgrade: { Version: "1.33" }
  - upgrade: &faster { Version: "1.33", NodeRefresh: now, Nodes: { MaxUnavailable: 2 } }
    updates: [{ of: nodegroup a, fail: PodEvictionFailure, takes: 1m }]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      saw: [nodegroup-config b max-unavailable 2, nodegroup a, nodegroup-config b max-unavailable 1]
      never: [nodegroup b, nodegroup-config c]
  - upgrade: *faster
    updates: [{ of: nodegroup, takes: 1m }]
    when:
      - { line: nodegroup a, outside: { pause: an incident } }
      - { line: paused, after: 5m, outside: { resume: true } }
    expect:
      status: Complete
      saw: [paused, nodegroup-config b max-unavailable 1, resumed, nodegroup-config b max-unavailable 2, nodegroup b]
      atOnce: { nodegroup: 1 }
