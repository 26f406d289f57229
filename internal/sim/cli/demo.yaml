about: A simulated AWS runs the built handler. Times are simulated too, and → marks a change that the handler started.
steps:
  - say: "1. Create the example on 1.35, with one more resource that uses the cluster's version."
    deploy:
      template: shipped:examples/cluster.yaml
      parameters: { InitialVersion: "1.35", KubernetesVersion: "1.35", SubnetIds: "subnet-a,subnet-b" }
      patch:
        Resources:
          AppConfig:
            Type: AWS::SSM::Parameter
            DependsOn: Upgrade
            Properties: { Type: String, Value: !Ref KubernetesVersion }
    expect: { stack: CREATE_COMPLETE, changes: [] }

  - say: "2. Raise KubernetesVersion to 1.36, and have AppConfig fail afterwards. The rollback completes, and the cluster stays on 1.36."
    deploy: { parameters: { KubernetesVersion: "1.36" } }
    fails: [AppConfig]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      outputs: { CurrentVersion: "1.36", UpgradeStatus: Held }
      nodegroups: { workers: 1.36 rolled 1 }

  - say: "3. Deploy 1.36 again. It runs already, and that is a success."
    deploy: { parameters: { KubernetesVersion: "1.36" } }
    expect:
      stack: UPDATE_COMPLETE
      outputs: { CurrentVersion: "1.36", UpgradeStatus: Complete }
      changes: []

  # run.go leaves this step out for a catalog that was recorded before 1.37.
  - say: "4. Raise it to 1.37, with nothing in the way."
    deploy: { parameters: { KubernetesVersion: "1.37" } }
    expect:
      stack: UPDATE_COMPLETE
      outputs: { CurrentVersion: "1.37", UpgradeStatus: Complete }
      nodegroups: { workers: 1.37 rolled 2 }
