about: While AWS suspends updates, the hop is tried again.
cluster: { version: 1.32 }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    faults: [{ call: eks:UpdateClusterVersion, kind: unavailable, for: 10m }]
    expect: { changes: [control-plane 1.33] }
