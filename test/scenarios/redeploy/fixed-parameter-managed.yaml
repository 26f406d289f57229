about: After a failure, a managed group's ImageParameter is read again. The release that EKS publishes stays as first chosen.
unsure: [previousIsLastAttempt]
images: { ami-00000032: 1.32, ami-0bad0033: 1.33, ami-00000033: 1.33, ami-0bad0034: 1.34, ami-00000034: 1.34 }
parameters: { /images/1.33: ami-0bad0033, /images/1.34: ami-0bad0034 }
launchTemplates: { custom: { ImageId: ami-00000032 } }
cluster: { version: 1.32, nodegroups: { custom: { size: 1, launchTemplate: custom }, plain: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32", Nodes: { Groups: [{ Name: custom, ImageParameter: "/images/{version}" }] } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: custom, ImageParameter: "/images/{version}" }] } }
    updates: [{ of: nodegroup custom, fail: NodeCreationFailure }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [node group custom, NodeCreationFailure] }
  - outside: { parameters: { /images/1.33: ami-00000033 }, publishImages: [1.33] }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: custom, ImageParameter: "/images/{version}" }] } }
    expect: { status: Complete, nodegroups: { custom: 1.33 * ami-00000033, plain: 1.33 * 1.33.10-20260120 } }
  - say: The same holds with rollback disabled.
    upgrade: { Version: "1.34", Nodes: { Groups: [{ Name: custom, ImageParameter: "/images/{version}" }] } }
    disableRollback: true
    updates: [{ of: nodegroup custom, fail: NodeCreationFailure }]
    expect: { stack: UPDATE_FAILED, reason: [node group custom, NodeCreationFailure] }
  - outside: { parameters: { /images/1.34: ami-00000034 }, publishImages: [1.34] }
  - upgrade: { Version: "1.34", Nodes: { Groups: [{ Name: custom, ImageParameter: "/images/{version}" }] } }
    disableRollback: true
    expect: { status: Complete, nodegroups: { custom: 1.34 * ami-00000034, plain: 1.34 * 1.34.10-20260120 } }
