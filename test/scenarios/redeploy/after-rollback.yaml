about: A redeploy finishes the group that failed, with the image first chosen, and repeats nothing.
cluster: { version: 1.32, addons: { coredns: {} }, nodegroups: { a: {}, b: {}, c: {} } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    updates: [{ of: nodegroup b, fail: PodEvictionFailure }]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: GeneralServiceException
      reason: [node group b, PodEvictionFailure, ip-10-0-0-7, Nodes.Force]
      changes: [control-plane, addon coredns, nodegroup a, nodegroup b]
  - outside:
      publishImages: [1.33]
      publishAddons: { coredns: { version: v1.14.0-eksbuild.1, from: 1.33, to: 1.35, defaultFor: [1.33] } }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [nodegroup b 1.33 1.33.10-20260120, nodegroup c 1.33 1.33.10-20260120] }
