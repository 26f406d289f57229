about: A chain that is cancelled between or within its links rolls back whole.
only: custom
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 60, max: 60 } } }
steps:
  - deploy: { template: "shipped:examples/chain.yaml", parameters: { ClusterName: shop, KubernetesVersion: "1.32" } }
  - deploy: { parameters: { KubernetesVersion: "1.33" }, patch: { Resources: { Hour1: { Properties: { ServiceTimeout: 1200 } } } } }
    when: [{ line: Hour2 UPDATE_IN_PROGRESS, after: 3m, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, scalingGroups: { web: 1.32+1.33 size 60 max 60 } }
