about: Nodes roll once at the end, unless EKS refuses a hop while they lag.
unsure: [laggingNodesBlock]
cluster: { version: 1.31, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.31" }
  - upgrade: { Version: "1.33" }
    expect: { changes: [control-plane 1.32, control-plane 1.33, nodegroup workers 1.33] }
    expectIf:
      laggingNodesBlock:
        changes: [control-plane 1.32, nodegroup workers 1.32, control-plane 1.33, nodegroup workers 1.33]
