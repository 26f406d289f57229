about: A version that EKS does not offer, and subnets without room, are refused before anything moves.
cluster: { version: 1.32, freeAddresses: 4 }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.40" }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: InvalidRequest
      reason: ["1.30, 1.31, 1.32, 1.33, 1.34, 1.35, 1.36, 1.37", VersionNotOffered, 2 free, FreeAddresses]
      never: [eks:UpdateClusterVersion]
  - outside: { freeAddresses: 10 }
  - upgrade: { Version: "1.33" }
    expect: { version: 1.33 }
