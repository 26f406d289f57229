about: Latest goes by four numbers, a pin is met exactly, and Keep is left alone.
cluster:
  version: 1.32
  nodegroups: { workers: { size: 1 } }
  addons: { kube-proxy: {}, coredns: {}, aws-ebs-csi-driver: {}, vpc-cni: {} }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade:
      Version: "1.33"
      Addons:
        Version: Latest
        Overrides: [{ Name: coredns, Version: v1.11.4-eksbuild.10 }, { Name: vpc-cni, Version: Keep }]
    expect:
      status: Complete
      addons:
        kube-proxy: v1.33.0-eksbuild.10
        aws-ebs-csi-driver: v1.63.0-eksbuild.1
        coredns: v1.11.4-eksbuild.10
        vpc-cni: v1.19.2-eksbuild.1
  - say: Changing one rule moves only that add-on. The VPC CNI goes one minor at a time.
    upgrade:
      Version: "1.33"
      Addons: { Version: Latest, Overrides: [{ Name: coredns, Version: v1.11.4-eksbuild.10 }] }
    expect: { changes: [addon vpc-cni v1.20.4-eksbuild.2, addon vpc-cni v1.21.1-eksbuild.1] }
