about: An add-on with no version for some hop, an incompatible pin and a misspelt name are refused together.
cluster: { version: 1.32, addons: { kubecost_kubecost: {}, kube-proxy: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade:
      Version: "1.34"
      Addons: { Overrides: [{ Name: kube-proxy, Version: v1.35.0-eksbuild.2 }, { Name: kubeproxy, Version: Keep }] }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: InvalidRequest
      reason: [add-on kubecost_kubecost, "1.34", add-on kube-proxy, v1.35.0-eksbuild.2, AddonVersion, kubeproxy, mean kube-proxy, UnknownName]
      changes: []
