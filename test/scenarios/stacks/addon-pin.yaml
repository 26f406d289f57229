about: A pin that changes with the upgrade is refused if EKS would refuse its rollback, whenever the stack gets to it.
cluster: { version: 1.31, nodegroups: { workers: {} } }
steps:
  - deploy:
      parameters: { Minor: "1.31" }
      patch:
        Parameters: { Minor: { Type: String }, Pin: { Type: String, Default: v1.11.1-eksbuild.9 } }
        Resources:
          DNS: { Type: AWS::EKS::Addon, Properties: { ClusterName: shop, AddonName: coredns, AddonVersion: !Ref Pin } }
          Upgrade: { Type: Community::EKS::Upgrade, DependsOn: DNS, Properties: { ClusterName: shop, Version: !Ref Minor } }
          App: { Type: AWS::SSM::Parameter, DependsOn: [Upgrade, DNS], Properties: { Type: String, Value: !Ref Minor } }
  - say: The pin stays.
    deploy: { parameters: { Minor: "1.32" } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: ["[AddonVersion]", remove AddonVersion], changes: [] }
  - say: It has been raised by the time the upgrade begins.
    deploy: { parameters: { Minor: "1.32", Pin: v1.11.4-eksbuild.2 } }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      reason: [resource DNS, StackChangesVersion, remove AddonVersion]
      never: [control-plane]
      addons: { coredns: v1.11.1-eksbuild.9 }
  - say: It would be raised afterwards.
    deploy:
      parameters: { Minor: "1.32", Pin: v1.11.4-eksbuild.2 }
      remove: [Resources.Upgrade.DependsOn]
      patch: { Resources: { DNS: { DependsOn: Upgrade } } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [StackChangesVersion], changes: [] }
  - say: It would be removed.
    deploy: { parameters: { Minor: "1.32" }, remove: [Resources.DNS.Properties.AddonVersion] }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [StackChangesVersion], changes: [] }
  - say: A pin that the next minor can run may change with the upgrade, and its rollback succeeds.
    deploy: { parameters: { Pin: v1.11.3-eksbuild.1 }, patch: { Resources: { DNS: { Properties: { AddonVersion: !Ref Pin } } } } }
  - deploy: { parameters: { Minor: "1.32", Pin: v1.11.4-eksbuild.2 } }
    fails: [App]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, version: 1.32, addons: { coredns: v1.11.3-eksbuild.1 } }
