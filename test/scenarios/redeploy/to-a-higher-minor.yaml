about: A run stops after its hop, and Version is then raised further. The add-ons follow the first hop before the next one starts.
cluster: { version: 1.32, addons: { kube-proxy: {}, coredns: {} }, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    when: [{ line: control-plane 1.33, after: 1m, cancel: true }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, changes: [control-plane 1.33] }
  - upgrade: { Version: "1.34" }
    expect:
      status: Complete
      changes:
        - addon kube-proxy v1.33.0-eksbuild.2
        - addon coredns v1.12.1-eksbuild.2
        - control-plane 1.34
        - addon kube-proxy v1.34.0-eksbuild.2
        - addon coredns v1.12.3-eksbuild.1
        - nodegroup workers 1.34
