about: The skew of a managed group with a custom AMI is that of its kubelets, whatever minor EKS reports for the group.
images: { ami-00000030: 1.30 }
launchTemplates: { apps: { ImageId: ami-00000030 } }
cluster: { version: 1.32, access: true, nodegroups: { apps: { size: 1, launchTemplate: apps } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.34", Nodes: { Exclude: [apps] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [node group apps, "1.30", KubeletSkew], changes: [] }
  - say: Three minors are within the limit.
    upgrade: { Version: "1.33", Nodes: { Exclude: [apps] } }
    expect: { status: Partial, message: [node group apps, "1.30"], changes: [control-plane 1.33] }
