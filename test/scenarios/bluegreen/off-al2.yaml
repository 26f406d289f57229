about: A paired AL2 group does not block the upgrade. It is emptied, and once it is gone its role can go too.
cluster:
  version: 1.32
  access: true
  nodegroups: { green: { role: "arn:aws:iam::123456789012:role/green" } }
  scalingGroups: { blue: { amiType: AL2_x86_64, min: 3, protected: true, profile: blue }, spare: { size: 0, profile: blue } }
nodeRoles: ["arn:aws:iam::123456789012:role/blue"]
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Nodes: { BlueGreen: [{ Old: blue, New: green }] } }
    expect:
      status: Complete
      saw: [finished nodegroup green 1.33, scaling-group blue emptied]
      scalingGroups: { blue: none size 0 max 0 }
  - outside: { deleteScalingGroups: [blue] }
  - upgrade: { Version: "1.33", Nodes: { BlueGreen: [{ Old: blue, New: green, RemoveRole: "arn:aws:iam::123456789012:role/blue" }] } }
    expect: { changes: [], message: [role/blue, Auto Scaling group spare] }
  - outside: { deleteScalingGroups: [spare] }
  - say: Without Kubernetes, nodes outside any group could be using the role unseen.
    outside: { access: false }
  - upgrade: { Version: "1.33", Nodes: { BlueGreen: [{ Old: spare, New: green, RemoveRole: "arn:aws:iam::123456789012:role/blue" }] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [KubernetesAccess], changes: [] }
  - outside: { access: true }
  - upgrade: { Version: "1.33", Nodes: { BlueGreen: [{ Old: spare, New: green, RemoveRole: "arn:aws:iam::123456789012:role/blue" }] } }
    expect: { changes: [access-entry */blue deleted] }
  - say: An entry that is not a node's is never removed.
    upgrade:
      Version: "1.33"
      Nodes: { BlueGreen: [{ Old: spare, New: green, RemoveRole: "arn:aws:iam::123456789012:role/eks-upgrade-provider-ExecutionRole" }] }
    expect: { changes: [] }
