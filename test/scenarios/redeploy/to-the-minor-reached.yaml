about: A run to a higher minor stops after its first hop. Setting Version to the minor that it reached finishes the work of that minor.
unsure: [previousIsLastAttempt]
cluster: { version: 1.32, addons: { kube-proxy: {}, coredns: {} }, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.34" }
    when: [{ line: control-plane 1.33, after: 1m, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, changes: [control-plane 1.33] }
  - upgrade: { Version: "1.33" }
    expect:
      status: Complete
      changes: [addon kube-proxy v1.33.0-eksbuild.2, addon coredns v1.12.1-eksbuild.2, nodegroup workers 1.33]
  - say: The same holds after a failure with rollback disabled.
    upgrade: { Version: "1.35" }
    disableRollback: true
    faults: [{ call: eks:UpdateAddon, kind: denied }]
    expect: { stack: UPDATE_FAILED, code: AccessDenied, changes: [control-plane 1.34] }
  - upgrade: { Version: "1.34" }
    disableRollback: true
    expect:
      status: Complete
      changes: [addon kube-proxy v1.34.0-eksbuild.2, addon coredns v1.12.3-eksbuild.1, nodegroup workers 1.34]
