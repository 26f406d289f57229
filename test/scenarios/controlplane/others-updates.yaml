about: An update that runs already is waited out, whether it shows or not, and a hop to the same minor is not repeated.
cluster: { version: 1.31, addons: { kube-proxy: {} } }
steps:
  - upgrade: { Version: "1.31" }
  - outside: { startHop: 1.32 }
  - upgrade: { Version: "1.32" }
    expect: { status: Complete, changes: [addon kube-proxy v1.32*] }
  - outside: { reconfigure: 5m }
  - upgrade: { Version: "1.33" }
    expect: { changes: [control-plane 1.33, addon kube-proxy] }
  - outside: { hiddenUpdate: 25m }
  - upgrade: { Version: "1.34" }
    expect: { changes: [control-plane 1.34, addon kube-proxy] }
