about: A mode that is only spelt out changes nothing, so a refusal still holds. One that has moved cannot go back, so the upgrade goes on.
steps:
  - deploy:
      parameters: { Minor: "1.32", GroupMinor: "1.32" }
      patch:
        Parameters: { Minor: { Type: String }, GroupMinor: { Type: String } }
        Resources:
          Cluster: { Type: AWS::EKS::Cluster, Properties: { Name: shop, Version: "1.32" } }
          Upgrade: { Type: Community::EKS::Upgrade, Properties: { ClusterName: !Ref Cluster, Version: !Ref Minor } }
          Group:
            Type: AWS::EKS::Nodegroup
            DependsOn: Upgrade
            Properties: { ClusterName: shop, NodegroupName: workers, Version: !Ref GroupMinor }
  - deploy:
      parameters: { Minor: "1.33", GroupMinor: "1.33" }
      patch: { Resources: { Cluster: { Properties: { AccessConfig: { AuthenticationMode: API } } } } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [resource Group, StackChangesVersion], changes: [] }
  - delete: true
  - deploy:
      parameters: { Minor: "1.32", GroupMinor: "1.32" }
      patch: { Resources: { Cluster: { Properties: { AccessConfig: { AuthenticationMode: API_AND_CONFIG_MAP } } } } }
  - deploy:
      parameters: { Minor: "1.33", GroupMinor: "1.33" }
      patch: { Resources: { Cluster: { Properties: { AccessConfig: { AuthenticationMode: API } } } } }
    expect: { version: 1.33, count: { "log *warning*resource Group* Cluster*StackChangesVersion*": 1 } }
