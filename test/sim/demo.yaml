about: A simulated AWS runs the built handler. Times are simulated too, and → marks a change that the handler started.
steps:
  - say: "1. Create the example on 1.31, with one more resource that uses the cluster's version."
    deploy:
      template: shipped:examples/cluster.yaml
      parameters: { InitialVersion: "1.31", KubernetesVersion: "1.31", SubnetIds: "subnet-a,subnet-b" }
      patch:
        Resources:
          AppConfig:
            Type: AWS::SSM::Parameter
            DependsOn: Upgrade
            Properties: { Type: String, Value: !Ref KubernetesVersion }
    expect: { stack: CREATE_COMPLETE, changes: [] }

  - say: "2. Raise KubernetesVersion to 1.33: two minors, with the nodes replaced once."
    deploy: { parameters: { KubernetesVersion: "1.33" } }
    expect:
      stack: UPDATE_COMPLETE
      outputs: { CurrentVersion: "1.33", UpgradeStatus: Complete }
      nodegroups: { workers: 1.33 rolled 1 }

  - say: "3. Raise it to 1.34, and have AppConfig fail afterwards. The rollback completes, and the cluster stays on 1.34."
    deploy: { parameters: { KubernetesVersion: "1.34" } }
    fails: [AppConfig]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      outputs: { CurrentVersion: "1.34", UpgradeStatus: Held }

  - say: "4. Deploy 1.34 again. It runs already, and that is a success."
    deploy: { parameters: { KubernetesVersion: "1.34" } }
    expect:
      stack: UPDATE_COMPLETE
      outputs: { CurrentVersion: "1.34", UpgradeStatus: Complete }
      changes: []
