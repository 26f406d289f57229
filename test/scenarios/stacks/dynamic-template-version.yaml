about: A dynamic reference can give a group another launch template version without an edit.
cluster: { version: 1.32 }
parameters: { /launch/version: "1" }
launchTemplates: { workers: { InstanceType: m6i.large } }
steps:
  - deploy:
      parameters: { Minor: "1.32" }
      patch:
        Parameters: { Minor: { Type: String } }
        Resources:
          Upgrade: { Type: Community::EKS::Upgrade, Properties: { ClusterName: shop, Version: !Ref Minor } }
          Group:
            Type: AWS::EKS::Nodegroup
            DependsOn: Upgrade
            Properties:
              { ClusterName: shop, NodegroupName: workers, Version: "1.32", LaunchTemplate: { Name: workers, Version: "{{resolve:ssm:/launch/version}}" } }
  - deploy: { parameters: { Minor: "1.33" } }
    expect: { version: 1.33, count: { "log *not-checked*resource Group*launch template*StackChangesVersion*": 1 } }
