about: The checks of the resource with Scope Nodes run before the control plane moves. What the operation has yet to create does not block.
cluster: { version: 1.32, nodegroups: { a: {} }, scalingGroups: { web: { size: 1 } } }
steps:
  - deploy:
      parameters: { Minor: "1.32" }
      patch:
        Parameters: { Minor: { Type: String }, HandlerRoleArn: { Type: String } }
        Resources:
          ControlPlane: { Type: Community::EKS::Upgrade, Properties: { ClusterName: shop, Scope: ControlPlane, Version: !Ref Minor } }
          Nodes: { Type: Community::EKS::Upgrade, DependsOn: ControlPlane, Properties: { ClusterName: shop, Scope: Nodes, Version: !Ref Minor } }
  - deploy: { parameters: { Minor: "1.33" }, patch: { Resources: { Nodes: { Properties: { Nodes: { Exclude: [b] }, HealthGate: { BakeMinutes: 45 }, TimeoutMinutes: 30 } } } } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: ["ControlPlane:", UnknownName, KubernetesAccess, "[Timeout]"], changes: [] }
  - deploy: { parameters: { Minor: "1.33" }, patch: { Resources: { Nodes: { Properties: { TimeoutMinutes: soon } } } } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: ["ControlPlane: *resource Nodes", TimeoutMinutes, StackTemplate], changes: [] }
  - deploy:
      parameters: { Minor: "1.33" }
      remove: [Resources.Nodes.Properties.TimeoutMinutes, Resources.Nodes.Properties.HealthGate]
      patch:
        Resources:
          Batch: { Type: AWS::EKS::Nodegroup, DependsOn: ControlPlane, Properties: { ClusterName: shop, NodegroupName: b } }
          Unnamed: { Type: AWS::EKS::Nodegroup, DependsOn: ControlPlane, Properties: { ClusterName: shop } }
          Access:
            Type: AWS::EKS::AccessEntry
            DependsOn: ControlPlane
            Properties: { ClusterName: shop, PrincipalArn: !Ref HandlerRoleArn, Username: eks-upgrade, KubernetesGroups: [eks-upgrade] }
          Nodes: { DependsOn: [Batch, Access], Properties: { Nodes: { Exclude: [b, !Ref Unnamed] } } }
    expect: { status: Complete, nodegroups: { a: 1.33 rolled 1 }, scalingGroups: { web: 1.33 } }
