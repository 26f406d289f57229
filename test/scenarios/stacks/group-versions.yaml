about: A group's own version is refused until its change has begun. From then on a refusal would wedge the stack, so the upgrade goes on.
cluster: { version: 1.32 }
steps:
  - deploy:
      parameters: { Minor: "1.32" }
      patch:
        Parameters:
          Minor: { Type: String }
          Early: { Type: String, Default: 1.32.9-20260113 }
          Late: { Type: String, Default: 1.32.9-20260113 }
        Resources:
          First:
            Type: AWS::EKS::Nodegroup
            Properties: { ClusterName: shop, NodegroupName: first, ReleaseVersion: !Ref Early }
          Upgrade: { Type: Community::EKS::Upgrade, DependsOn: First, Properties: { ClusterName: shop, Version: !Ref Minor } }
          Last:
            Type: AWS::EKS::Nodegroup
            DependsOn: Upgrade
            Properties: { ClusterName: shop, NodegroupName: last, ReleaseVersion: !Ref Late }
  - deploy: { parameters: { Minor: "1.33", Late: 1.33.10-20260120 } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [resource Last, StackChangesVersion], changes: [] }
  - say: A rollback of its removal would send the old release too.
    deploy: { parameters: { Minor: "1.33" }, remove: [Resources.Last.Properties.ReleaseVersion] }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [resource Last, StackChangesVersion], changes: [] }
  - deploy:
      parameters: { Minor: "1.33", Early: 1.32.10-20260120, Late: 1.33.10-20260120 }
      patch: { Resources: { Last: { Properties: { ReleaseVersion: !Ref Late } } } }
    expect:
      status: Complete
      version: 1.33
      count: { "log *warning*resource First*rollback*docs/adopting.md*StackChangesVersion*": 1, "log *warning*resource Last* First*StackChangesVersion*": 1 }
