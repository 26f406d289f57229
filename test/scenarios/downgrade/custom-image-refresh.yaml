about: After a downgrade, a NodeRefresh succeeds for a custom AMI, although EKS still reports the higher minor for its group.
images: { ami-00000032: 1.32, ami-10000032: 1.32, ami-00000033: 1.33 }
parameters: { /images/1.32: ami-00000032, /images/1.33: ami-00000033 }
launchTemplates: { apps: { ImageId: ami-00000032 } }
cluster: { version: 1.32, access: true, nodegroups: { apps: { size: 1, launchTemplate: apps } } }
steps:
  - upgrade: { Version: "1.32", Nodes: { Groups: [{ Name: apps, ImageParameter: "/images/{version}" }] } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: apps, ImageParameter: "/images/{version}" }] } }
  - upgrade: { Version: "1.32", OnLowerVersion: Downgrade, Nodes: { Groups: [{ Name: apps, ImageParameter: "/images/{version}" }] } }
    expect: { version: 1.32, nodegroups: { apps: 1.32 * ami-00000032 } }
  - upgrade: { Version: "1.32", NodeRefresh: first, Nodes: { Groups: [{ Name: apps, ImageParameter: "/images/{version}" }] } }
    expect: { status: Complete, changes: [] }
  - outside: { parameters: { /images/1.32: ami-10000032 } }
  - upgrade: { Version: "1.32", NodeRefresh: second, Nodes: { Groups: [{ Name: apps, ImageParameter: "/images/{version}" }] } }
    expect: { status: Complete, changes: [launch-template apps, nodegroup apps], nodegroups: { apps: 1.32 * ami-10000032 } }
