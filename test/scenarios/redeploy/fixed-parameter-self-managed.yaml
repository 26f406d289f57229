about: After a failure, a self-managed group's ImageParameter is read again.
unsure: [previousIsLastAttempt]
images: { ami-00000032: 1.32, ami-0bad0033: 1.32, ami-00000033: 1.33, ami-0bad0034: 1.33, ami-00000034: 1.34 }
parameters: { /images/1.33: ami-0bad0033, /images/1.34: ami-0bad0034 }
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 1, image: ami-00000032 } } }
steps:
  - upgrade: { Version: "1.32", Nodes: { Groups: [{ Name: web, ImageParameter: "/images/{version}" }] } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: web, ImageParameter: "/images/{version}" }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [Auto Scaling group web], scalingGroups: { web: 1.32 size 1 } }
  - outside: { parameters: { /images/1.33: ami-00000033 } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: web, ImageParameter: "/images/{version}" }] } }
    expect: { status: Complete, never: [launched web 1.32], scalingGroups: { web: 1.33 size 1 } }
  - say: The same holds with rollback disabled.
    upgrade: { Version: "1.34", Nodes: { Groups: [{ Name: web, ImageParameter: "/images/{version}" }] } }
    disableRollback: true
    expect: { stack: UPDATE_FAILED, code: NotStabilized, reason: [Auto Scaling group web], scalingGroups: { web: 1.33 size 1 } }
  - outside: { parameters: { /images/1.34: ami-00000034 } }
  - upgrade: { Version: "1.34", Nodes: { Groups: [{ Name: web, ImageParameter: "/images/{version}" }] } }
    disableRollback: true
    expect: { status: Complete, never: [launched web 1.33], scalingGroups: { web: 1.34 size 1 } }
