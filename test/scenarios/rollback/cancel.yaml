about: A cancelled update waits for what it started, and starts nothing more.
unsure: [callbacksOutliveCancel]
cluster: { version: 1.31, addons: { kube-proxy: {} }, nodegroups: { a: {}, b: {} } }
steps:
  - upgrade: { Version: "1.31" }
  - upgrade: { Version: "1.33" }
    when: [{ line: control-plane 1.32, after: 2m, cancel: true }]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      status: Held
      changes: [control-plane 1.32]
      saw: [finished control-plane 1.32, Upgrade UPDATE_COMPLETE]
  - upgrade: { Version: "1.33" }
    when: [{ line: nodegroup a, cancel: true }]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      changes: [addon kube-proxy v1.32*, control-plane 1.33, addon kube-proxy v1.33*, nodegroup a]
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [nodegroup b] }
