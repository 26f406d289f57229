about: The deadlock story, with every request and message delivered twice.
only: custom
deliverTwice: true
cluster: { version: 1.31, addons: { kube-proxy: {} }, nodegroups: { workers: {} } }
steps:
  - upgrade: { Version: "1.31" }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, atMost: { message: 200 } }
  - upgrade: { Version: "1.34" }
    fails: [Sibling]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Held }
  - upgrade: { Version: "1.34" }
    expect: { status: Complete, changes: [] }
