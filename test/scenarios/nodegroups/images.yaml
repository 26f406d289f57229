about: Each kind of EKS image goes to its newest release, as many groups at once as allowed.
launchTemplates: { tuned: { InstanceType: m7g.large } }
cluster:
  version: 1.32
  nodegroups:
    al2023: { amiType: AL2023_ARM_64_STANDARD, launchTemplate: tuned }
    bottlerocket: { amiType: BOTTLEROCKET_x86_64_NVIDIA }
    empty: { size: 0 }
    spared: {}
    windows: { amiType: WINDOWS_CORE_2022_x86_64 }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Nodes: { MaxParallelGroups: 2, Exclude: [shop/spared] } }
    expect:
      status: Partial
      message: [node group spared*1.32*excluded]
      atOnce: { nodegroup: 2 }
      nodegroups: { al2023: 1.33 rolled 1 * template 1, bottlerocket: 1.33 rolled 1, windows: 1.33 rolled 1, empty: "1.33", spared: 1.32 rolled 0 }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [nodegroup spared] }
