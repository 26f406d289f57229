about: A refused run pins no target, so the redeploy takes the image and the add-on version that were published since.
cluster: { version: 1.32, freeAddresses: 4, addons: { coredns: {} }, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [FreeAddresses], changes: [] }
  - outside:
      freeAddresses: 100
      publishImages: [1.33]
      publishAddons: { coredns: { version: v1.12.4-eksbuild.1, from: 1.33, to: 1.35, defaultFor: [1.33] } }
  - upgrade: { Version: "1.33" }
    expect:
      status: Complete
      changes: [control-plane 1.33, addon coredns v1.12.4-eksbuild.1, nodegroup workers 1.33 1.33.11-20260127]
