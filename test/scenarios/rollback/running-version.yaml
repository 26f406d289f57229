about: Naming the version that already runs is a success, in any spelling.
cluster: { version: 1.32, nodegroups: { workers: {} }, addons: { coredns: {} } }
steps:
  - upgrade: { Version: "1.32" }
    expect: { status: Complete, changes: [], metrics: { EKSUpgrade/NotComplete: 0 } }
  - upgrade: { Version: v1.32 }
    expect: { status: Complete, changes: [] }
  - upgrade: { Version: " 1.32.4 " }
    expect: { status: Complete, changes: [] }
  - drift: {}
  - outside: { upgraded: 1.33, rollNodegroups: [workers] }
  - wait: 20m
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, never: [eks:UpdateClusterVersion, nodegroup] }
