about: The cluster that the contract suite upgrades.
cluster: { version: 1.32, addons: { coredns: {} }, nodegroups: { workers: { size: 1 } } }
