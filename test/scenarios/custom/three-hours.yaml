about: A chain takes an upgrade of three hours through one stack update, with every message delivered twice.
only: custom
deliverTwice: true
cluster: { version: 1.31, access: true, nodegroups: { a: { size: 24 } }, scalingGroups: { b: { size: 45 } } }
steps:
  - deploy: { template: "shipped:examples/chain.yaml", parameters: { ClusterName: shop, KubernetesVersion: "1.31" } }
  - deploy:
      parameters: { KubernetesVersion: "1.33" }
      patch:
        Resources:
          Hour1: { Properties: { Nodes: { Surge: 1 } } }
          Hour2: { Properties: { Nodes: { Surge: 1 } } }
          Hour3: { Properties: { Nodes: { Surge: 1 } } }
          Upgrade: { Properties: { Nodes: { Surge: 1 } } }
    expect:
      outputs: { CurrentVersion: "1.33", UpgradeStatus: Complete }
      atLeast: 3h
      never: [rebalanced]
      count: { "log *succeeded*chain*": 3, "log *run started*": 1, launched b: 45 }
      nodegroups: { a: 1.33 rolled 1 }
