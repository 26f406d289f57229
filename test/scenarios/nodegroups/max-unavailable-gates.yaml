about: A raise replaces no node, so no bake follows it or its undo. A window that closes after it gets it undone.
start: 2026-06-01T09:00:00Z
cluster: { version: 1.33, nodegroups: { a: { size: 2, version: 1.32 }, b: { size: 2, version: 1.32 } } }
steps:
  - upgrade: { Version: "1.33", Nodes: { Exclude: [a, b] } }
  - upgrade: { Version: "1.33", HealthGate: { BakeMinutes: 5 }, Nodes: { MaxUnavailable: 2, Exclude: [b] } }
    updates: [{ of: nodegroup a, takes: 1m }]
    expect: { nodegroups: { a: 1.33 rolled 1 }, atLeast: 6m, within: 8m }
  - only: registry
    upgrade:
      Version: "1.33"
      Nodes: { MaxUnavailable: 2 }
      Schedule: { Windows: [{ Start: "08:25", Hours: 1 }, { Start: "09:40", Hours: 1 }] }
    updates: [{ of: nodegroup-config b max-unavailable 2, takes: 14m }]
    expect:
      status: Complete
      changes:
        - nodegroup-config b max-unavailable 2
        - nodegroup-config b max-unavailable 1
        - nodegroup-config b max-unavailable 2
        - nodegroup b
        - nodegroup-config b max-unavailable 1
