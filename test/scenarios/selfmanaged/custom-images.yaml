about: A custom AMI needs a successor, and one with the wrong kubelet is found out by its first node.
images: { ami-00000032: 1.32, ami-10000032: 1.32, ami-00000033: 1.33 }
parameters: { /images/web/1.33: ami-00000033 }
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 2, image: ami-00000032 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [Auto Scaling group web, ImageParameter, NodeImage], changes: [] }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: web, ImageId: ami-0000dead }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [ami-0000dead, NodeImage], changes: [] }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: web, ImageId: ami-10000032 }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [node ip-*1.32, "1.33", AMI], scalingGroups: { web: 1.32 size 2 max 4 replaced 1 launches 1 } }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: web, ImageParameter: "/images/web/{version}" }] } }
    expect: { status: Complete }
