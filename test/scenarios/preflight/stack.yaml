about: A version that the stack is about to change blocks. One that it only pins is a warning, and a pinned add-on stays.
steps:
  - deploy:
      template: ../testdata/pinned.yaml
      parameters: { KubernetesVersion: "1.32" }
      patch:
        Resources:
          Cluster: { Properties: { Version: "1.32" } }
          DNS: { Type: AWS::EKS::Addon, Properties: { ClusterName: !Ref Cluster, AddonName: coredns, AddonVersion: v1.11.3-eksbuild.1 } }
          Nodes: { DependsOn: Upgrade }
          Upgrade: { Type: Community::EKS::Upgrade, DependsOn: DNS, Properties: { ClusterName: !Ref Cluster, Version: !Ref KubernetesVersion } }
  - deploy: { parameters: { KubernetesVersion: "1.33" } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [resource Nodes*1.33, StackChangesVersion], changes: [] }
  - deploy: { parameters: { KubernetesVersion: "1.33" }, patch: { Resources: { Nodes: { Properties: { Version: "1.32" } } } } }
    expect: { status: Complete, changes: [control-plane 1.33, nodegroup workers], saw: ["log *warning*resource Cluster*StackPinsVersion*"] }
  - deploy: { parameters: { KubernetesVersion: "1.34" } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [add-on coredns, stack*v1.11.3-eksbuild.1, "[AddonVersion]"], changes: [] }
