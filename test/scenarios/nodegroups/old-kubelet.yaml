about: A custom AMI for 1.33 has the kubelet of 1.32. The nodes show that, so Status is Partial until the AMI is fixed.
images: { ami-00000032: 1.32, ami-10000032: 1.32, ami-00000033: 1.33 }
parameters: { /images/1.33: ami-10000032 }
launchTemplates: { apps: { ImageId: ami-00000032 } }
cluster: { version: 1.32, access: true, nodegroups: { apps: { size: 1, launchTemplate: apps } } }
steps:
  - upgrade: { Version: "1.32", Nodes: { Groups: [{ Name: apps, ImageParameter: "/images/{version}" }] } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: apps, ImageParameter: "/images/{version}" }] } }
    expect: { status: Partial, message: [node group apps, "1.32"], nodegroups: { apps: 1.32 rolled 1 } }
  - outside: { parameters: { /images/1.33: ami-00000033 } }
  - upgrade: { Version: "1.33", NodeRefresh: fixed, Nodes: { Groups: [{ Name: apps, ImageParameter: "/images/{version}" }] } }
    expect: { status: Complete, nodegroups: { apps: 1.33 rolled 2 } }
