about: Without the Kubernetes API, a self-managed group is refused beforehand, with the ways in.
cluster: { version: 1.32, scalingGroups: { web: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [Auto Scaling group web, template/access.yaml, KubernetesAccess], changes: [] }
  - stack: access
    deploy: { template: "shipped:access.yaml", parameters: { ClusterName: shop } }
  - upgrade: { Version: "1.33", Nodes: { Surge: 3 } }
    expect: { status: Complete }
