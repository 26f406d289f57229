about: After a failure, a managed group's $Latest is read again.
unsure: [previousIsLastAttempt]
images: { ami-00000032: 1.32, ami-00000033: 1.33, ami-00000034: 1.34 }
launchTemplates: { apps: { ImageId: ami-00000032 } }
cluster: { version: 1.32, nodegroups: { apps: { size: 1, launchTemplate: apps } } }
steps:
  - upgrade: { Version: "1.32", Nodes: { Groups: [{ Name: apps, LaunchTemplateVersion: $Latest }] } }
  - outside: { launchTemplates: { apps: { ImageId: ami-00000033, UserData: broken } } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: apps, LaunchTemplateVersion: $Latest }] } }
    updates: [{ of: nodegroup apps, fail: NodeCreationFailure }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [node group apps, NodeCreationFailure] }
  - outside: { launchTemplates: { apps: { ImageId: ami-00000033, UserData: fixed } } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: apps, LaunchTemplateVersion: $Latest }] } }
    expect: { status: Complete, changes: [nodegroup apps], nodegroups: { apps: 1.33 * template 3 } }
  - say: The same holds with rollback disabled.
    outside: { launchTemplates: { apps: { ImageId: ami-00000034, UserData: broken } } }
  - upgrade: { Version: "1.34", Nodes: { Groups: [{ Name: apps, LaunchTemplateVersion: $Latest }] } }
    disableRollback: true
    updates: [{ of: nodegroup apps, fail: NodeCreationFailure }]
    expect: { stack: UPDATE_FAILED, reason: [node group apps, NodeCreationFailure] }
  - outside: { launchTemplates: { apps: { ImageId: ami-00000034, UserData: fixed } } }
  - upgrade: { Version: "1.34", Nodes: { Groups: [{ Name: apps, LaunchTemplateVersion: $Latest }] } }
    disableRollback: true
    expect: { status: Complete, changes: [nodegroup apps], nodegroups: { apps: 1.34 * template 5 } }
