about: An invocation that dies just after adding a launch template version does not add a second.
images: { ami-00000032: 1.32, ami-00000033: 1.33 }
launchTemplates: { own: { ImageId: ami-00000032 } }
cluster: { version: 1.32, nodegroups: { custom: { size: 1, launchTemplate: own } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: custom, ImageId: ami-00000033 }] } }
    crashes: [{ call: ec2:CreateLaunchTemplateVersion, kind: kill-after }]
    expect: { nodegroups: { custom: 1.33 rolled 1 * template 2 } }
