about: NodeRefresh rolls an OS fix or changed user data, and nothing does unasked.
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 2, launchTemplateVersion: $Latest } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.32", TimeoutMinutes: 60 }
    expect: { changes: [] }
  - upgrade: { Version: "1.32", NodeRefresh: os-fix }
    expect: { scalingGroups: { web: 1.32 size 2 max 4 replaced 2 }, count: { launch-template: 1 } }
  - upgrade: { Version: "1.32", NodeRefresh: nothing-new }
    expect: { changes: [] }
  - outside:
      launchTemplates:
        web: { ImageId: "resolve:ssm:/aws/service/eks/optimized-ami/1.32/amazon-linux-2023/x86_64/standard/recommended/image_id", UserData: new }
  - upgrade: { Version: "1.32", NodeRefresh: user-data }
    expect: { scalingGroups: { web: 1.32 size 2 max 4 replaced 4 }, never: [launch-template] }
