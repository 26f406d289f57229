about: With two resources the stack's launch template stays true, through a rollback and a later edit.
unsure: [nativeResendsVersion]
steps:
  - deploy:
      template: "shipped:examples/self-managed.yaml"
      parameters: { InitialVersion: "1.32", KubernetesVersion: "1.32", SubnetIds: "subnet-a,subnet-b,subnet-c" }
    expect: { changes: [] }
  - deploy: { parameters: { KubernetesVersion: "1.33" } }
    when: [{ line: instance, after: 15s, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, never: [launch-template], scalingGroups: { shop-Group: 1.32+1.33 size 3 * launches 2 for 1.33 } }
  - deploy: { parameters: { KubernetesVersion: "1.33" } }
    expect: { outputs: { UpgradeStatus: Complete }, scalingGroups: { shop-Group: 1.33 size 3 max 6 replaced * launches 2 for 1.33 } }
  - deploy: { parameters: { InstanceType: m7i.large } }
    expect: { changes: [] }
  - deploy: { parameters: { NodeRefresh: larger } }
    expect: { never: [launched * 1.32], count: { instance: 3 }, scalingGroups: { shop-Group: 1.33 size 3 * launches 3 for 1.33 } }
  - say: One resource for all cannot keep the template true.
    deploy:
      parameters: { KubernetesVersion: "1.34" }
      remove: [Resources.ControlPlane, Resources.Nodes, Outputs]
      patch:
        Resources:
          LaunchTemplate:
            Properties:
              LaunchTemplateData:
                ImageId: "{{resolve:ssm:/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id}}"
          All: { Type: Community::EKS::Upgrade, Properties: { ClusterName: shop, Version: !Ref KubernetesVersion } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [Scope ControlPlane, Scope Nodes, NodeImage], changes: [] }
