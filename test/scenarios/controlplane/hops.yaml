about: One minor at a time, each followed by its update ID, through a version that flaps and a 409 after each.
cluster: { version: 1.31 }
steps:
  - upgrade: { Version: "1.31" }
  - upgrade: { Version: "1.34" }
    expect:
      status: Complete
      changes: [control-plane 1.32, control-plane 1.33, control-plane 1.34]
      saw: [eks:DescribeUpdate, finished control-plane 1.32, control-plane 1.33]
      within: 35m
