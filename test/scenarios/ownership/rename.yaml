about: A stack may rename its resource, and split it by Scope.
cluster: { version: 1.32, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - deploy:
      remove: [Resources.Upgrade, Resources.Sibling]
      patch: { Resources: { Renamed: { Type: Community::EKS::Upgrade, Properties: { ClusterName: shop, Version: "1.32" } } } }
    expect: { changes: [], saw: [Upgrade DELETE_COMPLETE] }
  - stack: rival
    upgrade: { Version: "1.32" }
    expect: { stack: ROLLBACK_COMPLETE, code: AlreadyExists, reason: [resource Renamed] }
  - deploy:
      remove: [Resources.Renamed]
      patch:
        Resources:
          ControlPlane:
            Type: Community::EKS::Upgrade
            Properties: { ClusterName: shop, Scope: ControlPlane, Version: "1.33" }
          Nodes:
            Type: Community::EKS::Upgrade
            Properties: { ClusterName: shop, Scope: Nodes, Version: !GetAtt ControlPlane.CurrentVersion }
    expect: { status: Partial, changes: [control-plane 1.33] }
  - deploy: { patch: { Resources: { ControlPlane: { Properties: { Version: "1.34" } } } } }
    expect: { status: Complete, changes: [control-plane 1.34, nodegroup workers 1.34] }
