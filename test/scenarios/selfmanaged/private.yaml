about: An endpoint that cannot be reached is tried again, found out in seconds, and the message names the options.
only: registry
cluster: { version: 1.32, access: true, private: true, scalingGroups: { web: {} } }
steps:
  - upgrade: { Version: "1.33" }
    expect: { stack: ROLLBACK_COMPLETE, reason: [cannot be reached, KubernetesRelay, inside the VPC], changes: [], within: 1m, saw: ["log *a retry*cannot be reached*"] }
