about: A roll on the way leaves the kubelets where they were, because the custom AMI is wrong. The hop that would pass the skew limit does not start.
images: { ami-00000030: 1.30, ami-10000030: 1.30, ami-00000034: 1.34 }
parameters: { /images/1.33: ami-10000030, /images/1.34: ami-00000034 }
launchTemplates: { apps: { ImageId: ami-00000030 } }
cluster: { version: 1.32, access: true, nodegroups: { apps: { size: 1, launchTemplate: apps } } }
steps:
  - upgrade: { Version: "1.32", Nodes: { Groups: [{ Name: apps, ImageParameter: "/images/{version}" }] } }
  - upgrade: { Version: "1.34", Nodes: { Groups: [{ Name: apps, ImageParameter: "/images/{version}" }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [node group apps, KubeletSkew], never: [control-plane 1.34] }
