about: A missing permission is named.
cluster: { version: 1.32, addons: { vpc-cni: { role: "arn:aws:iam::123456789012:role/cni" } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    faults: [{ call: eks:UpdateClusterVersion, kind: denied }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: AccessDenied, reason: [eks:UpdateClusterVersion] }
  - upgrade: { Version: "1.33" }
    faults: [{ call: iam:PassRole, kind: denied }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [iam:PassRole] }
