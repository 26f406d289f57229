about: An AMI or a launch template version that cannot work for a managed group is refused before the control plane moves.
images: { ami-00000032: 1.32 }
launchTemplates: { custom: { ImageId: ami-00000032 }, plain: { InstanceType: m6i.large } }
cluster: { version: 1.32, nodegroups: { custom: { launchTemplate: custom }, plain: { launchTemplate: plain } } }
steps:
  - upgrade: { Version: "1.32" }
  - outside: { launchTemplates: { plain: { ImageId: ami-00000032 } } }
  - upgrade:
      Version: "1.33"
      Nodes: { Groups: [{ Name: custom, ImageId: ami-0badf00d }, { Name: plain, LaunchTemplateVersion: "2" }] }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [ami-0badf00d, node group plain*version 2*ImageId, NodeImage], changes: [] }
  - upgrade:
      Version: "1.33"
      Nodes:
        Groups:
          - { Name: custom, ImageParameter: /aws/service/eks/optimized-ami/1.32/amazon-linux-2023/x86_64/standard/recommended/image_id }
          - { Name: plain, LaunchTemplateVersion: "7" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [node group custom*1.32, node group plain*version 7, NodeImage], changes: [] }
  - outside: { images: { ami-00000033: 1.33 }, launchTemplates: { custom: { ImageId: ami-00000033, IamInstanceProfile: nodes } } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: custom, LaunchTemplateVersion: $Latest }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [node group custom, IamInstanceProfile, NodeImage], changes: [] }
