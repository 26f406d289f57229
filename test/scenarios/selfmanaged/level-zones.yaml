about: A roll leaves the zones level, so that AZRebalance terminates nothing afterwards.
cluster: { version: 1.32, access: true, scalingGroups: { one: { size: 7 }, two: { size: 9 }, three: { size: 6 } } }
steps:
  - upgrade: { Version: "1.32" }
  # The order of their drains keeps one and two level, and three needs a node more.
  # Two's count depends on which of its nodes are Ready at a poll, so other delays can make it 10.
  - upgrade:
      Version: "1.33"
      Nodes: { MaxParallelGroups: 3, Surge: 1, Groups: [{ Name: two, Surge: 4 }, { Name: three, Surge: 5 }] }
    expect:
      count: { launched one: 7, launched two: 9, instance two 1.32: 9, launched three: 7, instance three 1.33: 1 }
      never: [rebalanced]
  - wait: 1m
    expect: { never: [rebalanced] }
