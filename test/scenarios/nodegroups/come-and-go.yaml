about: Groups and add-ons may appear or vanish in mid-run.
cluster: { version: 1.32, addons: { coredns: {}, kube-proxy: {} }, nodegroups: { a: {}, b: {}, c: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    when:
      - line: control-plane
        outside: { addAddons: { vpc-cni: {} }, addNodegroups: { d: { creatingFor: 20m } }, deleteAddons: [kube-proxy] }
      - { line: addon coredns, after: 10s, outside: { deleteAddons: [coredns] } }
      - { line: nodegroup a, after: 1m, outside: { deleteNodegroups: [a, b] } }
    expect:
      status: Complete
      changes: [control-plane, addon vpc-cni, addon coredns, nodegroup a, nodegroup c, nodegroup d]
