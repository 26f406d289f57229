about: A custom AMI comes from a template version, an AMI or an SSM name, and nothing else in the template changes.
images: { ami-00000032: 1.32, ami-00000033: 1.33 }
parameters: { /images/eks/1.33/id: ami-00000033 }
launchTemplates:
  by-id: { ImageId: ami-00000032, UserData: one }
  by-parameter: { ImageId: ami-00000032, UserData: two }
  by-version: { ImageId: ami-00000032 }
cluster:
  version: 1.32
  nodegroups: { a: { launchTemplate: by-id }, b: { launchTemplate: by-parameter }, c: { launchTemplate: by-version } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: ["node group a:", "node group c:", ImageParameter, NodeImage], changes: [] }
  - outside: { launchTemplates: { by-version: { ImageId: ami-00000033 }, by-id: { ImageId: ami-00000032, UserData: unreleased } } }
  - upgrade:
      Version: "1.33"
      Nodes:
        MaxParallelGroups: 3
        Groups:
          - { Name: a, ImageId: ami-00000033 }
          - { Name: b, ImageParameter: "/images/eks/{version}/id" }
          - { Name: c, LaunchTemplateVersion: $Latest }
    expect:
      status: Complete
      nodegroups:
        a: 1.33 rolled 1 * template 3 map[ImageId:ami-00000033 UserData:one]
        b: 1.33 rolled 1 * template 2 map[ImageId:ami-00000033 UserData:two]
        c: 1.33 rolled 1 * template 2
