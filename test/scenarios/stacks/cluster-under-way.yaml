about: The cluster's own version is on its way up while EKS still reports the old one. A refusal would wedge the stack.
steps:
  - deploy:
      template: ../testdata/pinned.yaml
      parameters: { KubernetesVersion: "1.32" }
      remove: [Resources.Nodes, Resources.App]
  - deploy: { patch: { Resources: { Upgrade: { Type: Community::EKS::Upgrade, Properties: { ClusterName: shop, Version: !Ref KubernetesVersion } } } } }
  - deploy: { parameters: { KubernetesVersion: "1.33" } }
    expect: { status: Complete, version: 1.33, saw: ["log *warning*resource Cluster*docs/adopting.md*StackChangesVersion*"] }
