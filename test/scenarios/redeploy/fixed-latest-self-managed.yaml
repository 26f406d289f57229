about: After a failure, a self-managed group's $Latest is read again.
unsure: [previousIsLastAttempt]
images: { ami-00000032: 1.32, ami-0bad0033: 1.32, ami-00000033: 1.33, ami-0bad0034: 1.33, ami-00000034: 1.34 }
launchTemplates: { web: { ImageId: ami-00000032 } }
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 1, launchTemplate: web } } }
steps:
  - upgrade: { Version: "1.32", Nodes: { Groups: [{ Name: web, LaunchTemplateVersion: $Latest }] } }
  - outside: { launchTemplates: { web: { ImageId: ami-0bad0033 } } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: web, LaunchTemplateVersion: $Latest }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [Auto Scaling group web], scalingGroups: { web: 1.32 size 1 } }
  - outside: { launchTemplates: { web: { ImageId: ami-00000033 } } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: web, LaunchTemplateVersion: $Latest }] } }
    expect: { status: Complete, never: [launched web 1.32], scalingGroups: { web: 1.33 size 1 * launches 3 } }
  - say: The same holds with rollback disabled.
    outside: { launchTemplates: { web: { ImageId: ami-0bad0034 } } }
  - upgrade: { Version: "1.34", Nodes: { Groups: [{ Name: web, LaunchTemplateVersion: $Latest }] } }
    disableRollback: true
    expect: { stack: UPDATE_FAILED, code: NotStabilized, reason: [Auto Scaling group web], scalingGroups: { web: 1.33 size 1 } }
  - outside: { launchTemplates: { web: { ImageId: ami-00000034 } } }
  - upgrade: { Version: "1.34", Nodes: { Groups: [{ Name: web, LaunchTemplateVersion: $Latest }] } }
    disableRollback: true
    expect: { status: Complete, never: [launched web 1.33], scalingGroups: { web: 1.34 size 1 * launches 5 } }
