about: An endpoint that cannot be reached is tried again, found out in seconds, and the message names the options.
only: registry
cluster: { version: 1.32, access: true, private: true, scalingGroups: { web: {} } }
steps:
  - upgrade: { Version: "1.33" }
    expect: { stack: ROLLBACK_COMPLETE, code: InvalidRequest, reason: [template/relay.yaml, KubernetesRelay, VPC, KubernetesAccess], changes: [], within: 1m, saw: ["log *retry*Kubernetes API*"] }
