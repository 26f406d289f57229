about: MaxUnavailable is raised for each roll and restored after it. It is never lowered, never raised under MINIMAL, and rolls nothing by itself.
cluster:
  version: 1.32
  nodegroups:
    a: { size: 4 }
    b: { size: 4, maxUnavailablePercentage: 30 }
    fast: { size: 4, maxUnavailable: 4 }
    gpu: { size: 2, updateStrategy: MINIMAL }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.32", Nodes: { MaxUnavailable: 50%, Groups: [{ Name: b, MaxUnavailable: 3 }] } }
    expect: { changes: [], never: [eks:TagResource] }
  - upgrade:
      Version: "1.33"
      Nodes: { MaxUnavailable: 50%, Groups: [{ Name: b, MaxUnavailable: 50 }, { Name: gpu, MaxUnavailable: 2 }] }
    updates: [{ of: nodegroup, takes: 2m }]
    expect:
      status: Complete
      changes:
        - control-plane 1.33
        - nodegroup-config a max-unavailable 2
        - nodegroup-config b max-unavailable 4
        - nodegroup a
        - nodegroup-config a max-unavailable 1
        - nodegroup b
        - nodegroup-config b max-unavailable 30%
        - nodegroup fast
        - nodegroup gpu
      saw: [log *node group gpu*MINIMAL*]
      count: { event Upgrade Step Started: 5 }
