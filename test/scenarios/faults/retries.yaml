about: Throttling, server errors, conflicts and lost replies cost only time.
cluster: { version: 1.32, addons: { coredns: {} }, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    faults:
      - { call: cloudformation:DescribeStacks, kind: throttled, times: 7 }
      - { call: dynamodb:PutItem, kind: lost-reply, nth: 2, times: 4 }
      - { call: eks:DescribeUpdate, kind: internal, times: 10 }
      - { call: eks:UpdateClusterVersion, kind: lost-reply, times: 4 }
      - { call: eks:UpdateAddon, kind: conflict, times: 5 }
      - { call: eks:UpdateNodegroupVersion, kind: throttled, times: 7 }
    expect: { status: Complete, changes: [control-plane 1.33, addon coredns, nodegroup workers] }
