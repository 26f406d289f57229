about: An add-on with no version for some hop, a pin that does not fit and a misspelt name are refused together.
cluster: { version: 1.32, addons: { kubecost_kubecost: {}, kube-proxy: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade:
      Version: "1.34"
      Addons: { Overrides: [{ Name: kube-proxy, Version: v1.35.0-eksbuild.2 }, { Name: kubeproxy, Version: Keep }] }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      reason: [kubecost_kubecost, no version for 1.34, v1.35.0-eksbuild.2 does not fit, did you mean kube-proxy]
      changes: []
