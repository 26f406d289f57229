about: One replacement is proved, then the group surges. Its size, maximum and processes end as they were.
cluster: { version: 1.32, access: true, nodegroups: { managed: { size: 1 } }, scalingGroups: { web: { size: 6, max: 6, protected: true } } }
steps:
  - upgrade: { Version: "1.32" }
    expect: { status: Complete, changes: [] }
  - upgrade: { Version: "1.33", Nodes: { Surge: 50% } }
    expect:
      status: Complete
      saw: [nodegroup managed, launch-template web, scaling-group web size 7, launched web 1.33, scaling-group web size 9, instance web 1.32]
      count: { launched web: 6 }
      never: [rebalanced]
      scalingGroups: { web: 1.33 size 6 max 6 replaced 6 launches 2 for 1.33 }
