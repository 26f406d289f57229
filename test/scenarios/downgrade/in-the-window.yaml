about: A downgrade takes back nodes, then the add-ons that do not fit, then the control plane. Its own rollback completes.
assume: [nodegroupsRollBack]
cluster:
  version: 1.32
  access: true
  addons: { kube-proxy: {}, coredns: {}, vpc-cni: {} }
  nodegroups: { managed: { size: 1 } }
  scalingGroups: { own: { size: 1 } }
steps:
  - upgrade: { Version: "1.32", OnLowerVersion: Downgrade }
  - say: A stack rollback never downgrades.
    upgrade: { Version: "1.33", OnLowerVersion: Downgrade }
    fails: [Sibling]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, status: Held, version: 1.33 }
  - say: Nor does an unrelated change after it.
    upgrade: { Version: "1.32", OnLowerVersion: Downgrade, TimeoutMinutes: 90 }
    expect: { status: Held, changes: [] }
  - upgrade: { Version: "1.33", OnLowerVersion: Downgrade }
  - wait: 144h
  - upgrade: { Version: "1.32", OnLowerVersion: Downgrade }
    fails: [Sibling]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      status: Partial
      saw: [nodegroup managed 1.32, instance own 1.33, addon kube-proxy v1.32*, addon coredns v1.11.4*, control-plane 1.32, Sibling UPDATE_FAILED]
      never: [addon vpc-cni, control-plane 1.33]
      version: 1.32
  - upgrade: { Version: "1.32", OnLowerVersion: Downgrade }
    expect: { status: Complete, changes: [] }
