about: EKS keeps an image that was set by hand, so a new add-on version can run an old release. That is not Complete.
cluster:
  version: 1.31
  access: true
  addons: { kube-proxy: { image: v1.31.0-minimal-eksbuild.1 }, vpc-cni: { image: v1.19.5 }, coredns: { image: latest } }
steps:
  - upgrade: { Version: "1.31" }
    expect: { status: Complete }
  - upgrade: { Version: "1.32" }
    expect:
      status: Partial
      message: [kube-system/kube-proxy, v1.31.0-minimal-eksbuild.1, v1.32.0-eksbuild.2, OVERWRITE]
  - say: The add-on's updates will not keep it within the skew policy.
    upgrade: { Version: "1.35" }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: InvalidRequest
      reason: [kube-system/kube-proxy, "1.31", KubeProxySkew]
      count: { "log *OVERWRITE*ForeignComponent*": 1 }
      changes: []
