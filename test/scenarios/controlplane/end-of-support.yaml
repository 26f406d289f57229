about: AWS upgrades a control plane whose support ends. Naming that version brings up the rest.
cluster: { version: 1.30, addons: { vpc-cni: { version: v1.16.0-eksbuild.1 } }, nodegroups: { workers: {} } }
steps:
  - upgrade: { Version: "1.30" }
  - wait: 1440h
    expect: { version: 1.31 }
  - upgrade: { Version: "1.30", TimeoutMinutes: 60 }
    expect: { status: Held, changes: [] }
  - upgrade: { Version: "1.31" }
    expect: { status: Complete, changes: [addon vpc-cni v1.17*, addon vpc-cni v1.18*, nodegroup workers 1.31] }
