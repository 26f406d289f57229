about: A stack in UPDATE_ROLLBACK_FAILED gets out, adopts the resource, and upgrades.
unsure: [nativeResendsVersion, removingVersionActs]
steps:
  - deploy: { template: ../testdata/pinned.yaml, parameters: { KubernetesVersion: "1.31" } }
  - say: The reported deadlock.
    deploy: { parameters: { KubernetesVersion: "1.32" } }
    fails: [App]
    expect: { stack: UPDATE_ROLLBACK_FAILED, version: 1.32 }
  - say: Step 1, once for each resource that cannot go back.
    rollBack: { skip: [Cluster] }
    expect: { stack: UPDATE_ROLLBACK_FAILED, reason: [Nodes] }
  - rollBack: { skip: [Nodes] }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE }
  - say: Step 2.
    deploy:
      parameters: { InitialVersion: "1.31", KubernetesVersion: "1.32" }
      patch:
        Parameters: { InitialVersion: { Type: String } }
        Resources:
          Cluster: { Properties: { Version: !Ref InitialVersion } }
          Nodes: { Properties: { Version: !Ref InitialVersion } }
          Upgrade:
            Type: Community::EKS::Upgrade
            DependsOn: Nodes
            Properties: { ClusterName: !Ref Cluster, Version: !Ref KubernetesVersion }
    expect: { status: Complete, changes: [] }
  - say: Step 3.
    deploy: { parameters: { KubernetesVersion: "1.33" } }
    expect: { status: Complete, version: 1.33 }
