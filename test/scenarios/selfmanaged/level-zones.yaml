about: A roll leaves the zones level, so that AZRebalance terminates nothing afterwards.
cluster: { version: 1.32, access: true, scalingGroups: { one: { size: 7 }, two: { size: 9 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Nodes: { MaxParallelGroups: 2, Surge: 1, Groups: [{ Name: two, Surge: 4 }] } }
    expect: { count: { launched: 16 }, never: [rebalanced] }
  - wait: 1m
    expect: { never: [rebalanced] }
