about: Another stack's group is reported, and rolled only when it is named.
cluster: { version: 1.32, access: true, scalingGroups: { theirs: { size: 1, stack: eksctl-shop-nodegroup } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    expect: { status: Partial, message: [Auto Scaling group theirs, stack eksctl-shop-nodegroup], changes: [control-plane 1.33] }
  - upgrade: { Version: "1.33", NodeRefresh: now, Nodes: { Groups: [{ Name: theirs }] } }
    expect: { status: Complete }
