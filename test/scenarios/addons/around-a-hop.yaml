about: An add-on that would not survive a hop moves first where it can. CoreDNS without nodes is no obstacle.
cluster: { version: 1.31, addons: { adot: {}, metrics-server: {}, coredns: {} } }
steps:
  - upgrade: { Version: "1.31" }
    expect: { addons: { coredns: "* DEGRADED" } }
  - upgrade: { Version: "1.33" }
    expect:
      status: Complete
      changes:
        - control-plane 1.32
        - addon coredns v1.11.4-eksbuild.2
        - addon metrics-server v0.7.2-eksbuild.1
        - addon adot v0.117.0-eksbuild.1
        - control-plane 1.33
        - addon coredns v1.12.1-eksbuild.2
