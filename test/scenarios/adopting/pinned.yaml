about: A stack with a pinned version freezes it, adopts the resource, and upgrades.
unsure: [nativeResendsVersion, removingVersionActs]
steps:
  - deploy: { template: ../testdata/pinned.yaml, parameters: { KubernetesVersion: "1.32" } }
  - outside: { publishImages: [1.32] }
  - say: Deploy 1.
    deploy:
      parameters: { InitialVersion: "1.32" }
      patch:
        Parameters: { InitialVersion: { Type: String } }
        Resources:
          Cluster: { Properties: { Version: !Ref InitialVersion } }
          Nodes: { Properties: { Version: !Ref InitialVersion } }
          Upgrade:
            Type: Community::EKS::Upgrade
            DependsOn: Nodes
            Properties: { ClusterName: !Ref Cluster, Version: !Ref KubernetesVersion }
    expect: { status: Complete, changes: [], never: [Cluster UPDATE_IN_PROGRESS, Nodes UPDATE_IN_PROGRESS] }
  - say: Deploy 2.
    deploy: { parameters: { KubernetesVersion: "1.33" } }
    expect: { status: Complete, version: 1.33, nodegroups: { workers: 1.33 rolled 1 } }
  - say: A later edit of the cluster.
    deploy: { patch: { Resources: { Cluster: { Properties: { Tags: [{ Key: team, Value: shop }] } } } } }
    expect: { version: 1.33 }
    expectIf:
      nativeResendsVersion: { stack: UPDATE_ROLLBACK_FAILED, version: 1.33 }
  - if: [nativeResendsVersion]
    rollBack: { skip: [Cluster] }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE }
