about: A configuration that some version on the way refuses stops the upgrade first. Without a schema, that is said.
publishAddons:
  # The CNI passes this version on its way to the default for 1.31.
  vpc-cni: { version: v1.17.1-eksbuild.1, from: 1.28, to: 1.31, schema: '{"properties": {"env": {"additionalProperties": false}}}' }
  coredns: { version: v1.11.3-eksbuild.1, from: 1.29, to: 1.33, defaultFor: [1.31], schema: "" }
cluster:
  version: 1.30
  addons:
    vpc-cni: { version: v1.16.0-eksbuild.1, configuration: '{"env": {"OLD_TOKEN": "hunter2"}}' }
    coredns: { configuration: "replicaCount: 3" }
steps:
  - upgrade: { Version: "1.30" }
  - upgrade: { Version: "1.31" }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: InvalidRequest
      reason: [add-on vpc-cni, v1.17.1-eksbuild.1, env.OLD_TOKEN, AddonConfiguration]
      saw: ["log *not-checked*add-on coredns*schema*AddonConfiguration*"]
      never: ["log *hunter2*"]
      changes: []
  - say: Waived, it is EKS that refuses.
    upgrade: { Version: "1.31", Preflight: { Waive: [AddonConfiguration] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [Json schema validation failed], changes: [] }
  - say: A role from before this check may not read schemas. That does not stop an upgrade.
    outside: { deleteAddons: [vpc-cni] }
  - upgrade: { Version: "1.31" }
    faults: [{ call: eks:DescribeAddonConfiguration, kind: denied }]
    expect: { status: Complete, saw: ["log *not-checked*eks:DescribeAddonConfiguration*"] }
