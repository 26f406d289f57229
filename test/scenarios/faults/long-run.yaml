about: Logs arrive to the end of a run of many hours, though each invocation's credentials last 15 minutes.
only: registry
cluster: { version: 1.32, nodegroups: { workers: { size: 75 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    faults: [{ call: logs:PutLogEvents, kind: unavailable, nth: 10, times: 20 }]
    expect: { saw: ["log *run started*", finished nodegroup workers, "log *updated*workers*", "log *succeeded*"] }
