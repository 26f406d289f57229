about: If the stack's events do not say what a pin was, Message says that it was not checked.
assume: [eventsLackProperties]
cluster: { version: 1.31, nodegroups: { workers: {} } }
steps:
  - deploy:
      patch:
        Resources:
          DNS: { Type: AWS::EKS::Addon, Properties: { ClusterName: shop, AddonName: coredns, AddonVersion: v1.11.3-eksbuild.1 } }
          Upgrade: { Type: Community::EKS::Upgrade, DependsOn: DNS, Properties: { ClusterName: shop, Version: "1.31" } }
  - deploy: { patch: { Resources: { DNS: { Properties: { AddonVersion: v1.11.4-eksbuild.2 } }, Upgrade: { Properties: { Version: "1.32" } } } } }
    expect: { version: 1.32, message: [check, resource DNS], saw: ["log *not-checked*resource DNS*AddonVersion*"] }
