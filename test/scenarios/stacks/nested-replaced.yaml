about: The resource cannot read the template that a nested stack is about to get. It says so, and does not refuse for the old one.
cluster: { version: 1.32 }
steps:
  - deploy:
      parameters: { Minor: "1.32" }
      patch:
        Parameters: { Minor: { Type: String } }
        Resources:
          Upgrade: { Type: Community::EKS::Upgrade, Properties: { ClusterName: shop, Version: !Ref Minor } }
          Groups:
            Type: AWS::CloudFormation::Stack
            DependsOn: Upgrade
            Properties: { TemplateURL: ../testdata/group.yaml, Parameters: { GroupVersion: !Ref Minor } }
  - deploy:
      parameters: { Minor: "1.33" }
      patch: { Resources: { Groups: { Properties: { TemplateURL: ../testdata/frozen-group.yaml } } } }
    expect: { status: Complete, nodegroups: { workers: 1.33 }, count: { "log *not-checked*resource Groups/Workers*nested stack Groups*": 1 } }
