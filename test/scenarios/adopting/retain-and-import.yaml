about: Retain and import makes a stack believe in the running version without calling EKS.
unsure: [nativeResendsVersion, removingVersionActs]
steps:
  - deploy: { template: ../testdata/pinned.yaml, parameters: { KubernetesVersion: "1.31" } }
  - deploy: { parameters: { KubernetesVersion: "1.32" } }
    fails: [Nodes]
    # A group on the new version is one of the things that make EKS refuse the way back.
    when: [{ line: Nodes UPDATE_FAILED, outside: { addNodegroups: { other: {} } } }]
    expect: { stack: UPDATE_ROLLBACK_FAILED, version: 1.32 }
  - rollBack: { skip: [Cluster, Nodes] }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE }
  - say: Step 1.
    deploy: { patch: { Resources: { Cluster: { DeletionPolicy: Retain } } } }
    expect: { never: [Cluster UPDATE_IN_PROGRESS] }
  - say: Step 2.
    deploy: { remove: [Resources.Cluster], patch: { Resources: { Nodes: { Properties: { ClusterName: shop, Version: "1.31" } } } } }
    expect: { saw: [Cluster DELETE_SKIPPED], never: [Nodes UPDATE_IN_PROGRESS], version: 1.32 }
  - say: Step 3.
    deploy:
      import: { Cluster: shop }
      patch: { Resources: { Cluster: { Type: AWS::EKS::Cluster, DeletionPolicy: Retain, Properties: { Name: shop, Version: "1.32" } } } }
    expect: { stack: IMPORT_COMPLETE }
  - say: Step 4.
    deploy:
      parameters: { KubernetesVersion: "1.32" }
      patch:
        Resources:
          Upgrade: { Type: Community::EKS::Upgrade, Properties: { ClusterName: !Ref Cluster, Version: !Ref KubernetesVersion } }
    expect: { status: Partial, changes: [] }
  - deploy: { parameters: { KubernetesVersion: "1.33" } }
    expect: { status: Complete, nodegroups: { workers: 1.33 rolled 1 } }
