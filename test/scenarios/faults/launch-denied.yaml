about: A role that may not launch a group's template is refused before the control plane moves.
images: { ami-00000032: 1.32, ami-00000033: 1.33 }
launchTemplates:
  custom: { ImageId: ami-00000032, InstanceType: m7i.large, IamInstanceProfile: node }
  tuned: { UserData: one }
cluster:
  version: 1.32
  access: true
  nodegroups: { custom: { launchTemplate: custom }, tuned: { launchTemplate: tuned, instanceTypes: [m7i.large] }, plain: {} }
  scalingGroups: { web: { size: 1 }, mixed: { size: 1, mixed: [] } }
steps:
  - upgrade: { Version: "1.32" }
    expect: { never: [ec2:RunInstances] }
  - outside: { launchTemplates: { tuned: { UserData: two } } }
  - upgrade: &next
      Version: "1.33"
      Nodes: { Groups: [{ Name: custom, ImageId: ami-00000033 }, { Name: tuned, LaunchTemplateVersion: "2" }] }
    faults: [{ call: ec2:RunInstances web, kind: denied }, { call: iam:PassRole custom, kind: denied }]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: InvalidRequest
      reason: [node group custom*version 1*iam:PassRole, Auto Scaling group web*ec2:RunInstances, LaunchPermission]
      changes: []
  - upgrade: *next
    faults: [{ call: ec2:RunInstances tuned, kind: denied }, { call: ec2:RunInstances mixed, kind: denied }]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: InvalidRequest
      reason: [node group tuned*version 2, Auto Scaling group mixed*ec2:RunInstances, LaunchPermission]
      changes: []
  - upgrade: *next
    faults: [{ call: ec2:RunInstances, kind: throttled, times: 1 }]
    expect: { status: Complete, count: { ec2:RunInstances: 5 }, never: ["log *LaunchPermission*"] }
