about: EKS can mark an add-on's update Failed and still finish it. The run waits for ACTIVE, though not for ever.
cluster: { version: 1.32, addons: { kube-proxy: {} }, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    updates: [{ of: addon kube-proxy, fail: InsufficientNumberOfReplicas, degradedFor: 20m }]
    expect:
      status: Complete
      message: [add-on kube-proxy, failed, ACTIVE, v1.33.0-eksbuild.2]
      changes: [control-plane 1.33, addon kube-proxy, nodegroup workers]
      atLeast: 35m
  - upgrade: { Version: "1.34" }
    updates: [{ of: addon kube-proxy, fail: InsufficientNumberOfReplicas, degradedFor: 5h }]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: GeneralServiceException
      reason: [add-on kube-proxy, InsufficientNumberOfReplicas, DEGRADED, 30 minutes]
      changes: [control-plane 1.34, addon kube-proxy]
      within: 50m
