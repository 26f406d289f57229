about: A pair whose groups cannot talk is refused, and so is a new group that a rollback would delete.
cluster: { version: 1.32, access: true, nodegroups: { blue: {} }, scalingGroups: { green: { securityGroup: sg-green } } }
admit: { sg-green: [sg-00000000000000001] }
steps:
  - upgrade: { Version: "1.32" }
  - deploy:
      patch:
        Resources:
          Fresh: { Type: AWS::EKS::Nodegroup, Properties: { ClusterName: shop, NodegroupName: fresh } }
          Upgrade: { Properties: { Nodes: { BlueGreen: [{ Old: blue, New: !Ref Fresh }] } } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [node group fresh, rollback, "[BlueGreen]"], changes: [] }
  - upgrade: { Version: "1.32", Nodes: { BlueGreen: [{ Old: blue, New: green }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: ["green [sg-green]*blue [sg-00000000000000001]", SecurityGroups], changes: [] }
  - outside: { admit: { sg-00000000000000001: [sg-green] } }
  - upgrade: { Version: "1.32", Nodes: { BlueGreen: [{ Old: blue, New: green }] } }
    expect: { status: Complete, changes: [nodegroup blue size 0] }
