about: A hop needs room in two zones, however much there is in one. Another short or missing subnet is a warning.
# The simulator deals subnets to three zones in turn, so a and d share one.
cluster: { version: 1.32, subnets: [subnet-a, subnet-b, subnet-c, subnet-d] }
subnets: { subnet-b: 4 }
deleteSubnets: [subnet-c]
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      code: InvalidRequest
      reason: [subnet-b*us-east-1b*4 free, subnet-c*not exist, FreeAddresses]
      never: [eks:UpdateClusterVersion]
  - upgrade: { Version: "1.33", Preflight: { Waive: [FreeAddresses] } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [free IPs], changes: [] }
  - outside: { subnets: { subnet-b: 5 } }
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, saw: ["log *warning*subnet-c*not exist*FreeAddresses*"] }
