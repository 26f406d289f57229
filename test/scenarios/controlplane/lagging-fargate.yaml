about: If EKS refuses a hop because of Fargate pods, its own words are reported.
unsure: [laggingNodesBlock]
cluster: { version: 1.32, fargate: 1.31 }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    expect: { version: 1.33 }
    expectIf:
      laggingNodesBlock: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [Fargate pods must be updated], changes: [] }
