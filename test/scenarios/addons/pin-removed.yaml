about: An add-on that an upgrade has moved is pinned lower, and later set back to Default. Each change of its rule moves it.
cluster: { version: 1.32, addons: { coredns: {} }, nodegroups: { workers: { size: 1 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    expect: { addons: { coredns: v1.12.1-eksbuild.2 } }
  - upgrade: &pinned { Version: "1.33", Addons: { Overrides: [{ Name: coredns, Version: v1.11.4-eksbuild.2 }] } }
    expect: { changes: [addon coredns v1.11.4-eksbuild.2] }
  - upgrade: { Version: "1.33", Addons: { Overrides: [{ Name: coredns, Version: Default }] } }
    expect: { status: Complete, changes: [addon coredns v1.12.1-eksbuild.2] }
  - upgrade: *pinned
    expect: { changes: [addon coredns v1.11.4-eksbuild.2] }
  - say: Removing the entry is a change of the rule too.
    upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [addon coredns v1.12.1-eksbuild.2] }
