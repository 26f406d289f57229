about: NodeRefresh rolls what is behind the newest AMI, once.
cluster: { version: 1.32, nodegroups: { workers: {} } }
steps:
  - upgrade: { Version: "1.32", NodeRefresh: january }
    expect: { changes: [] }
  - upgrade: { Version: "1.32", NodeRefresh: february }
    expect: { changes: [] }
  - outside: { publishImages: [1.32] }
  - upgrade: { Version: "1.32", NodeRefresh: march }
    expect: { changes: [nodegroup workers 1.32 1.32.11-20260127] }
  - outside: { publishImages: [1.32] }
  - upgrade: { Version: "1.32", NodeRefresh: march, TimeoutMinutes: 60 }
    expect: { changes: [] }
