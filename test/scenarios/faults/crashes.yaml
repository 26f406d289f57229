about: An invocation that is killed, repeated or doubled makes no change twice.
cluster: { version: 1.32, addons: { kube-proxy: {}, coredns: {} }, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    crashes:
      - { call: eks:UpdateClusterVersion, kind: kill-after }
      - { call: eks:UpdateAddon kube-proxy, kind: twice }
      - { call: eks:UpdateAddon coredns, kind: kill-before }
      - { call: eks:UpdateNodegroupVersion, kind: repeat }
    expect: { status: Complete, changes: [control-plane 1.33, addon kube-proxy, addon coredns, nodegroup workers] }
