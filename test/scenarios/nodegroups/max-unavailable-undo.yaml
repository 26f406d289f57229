about: A failure, a cancel and a pause all give a group its own maxUnavailable back. A value that someone else set stays.
cluster: { version: 1.33, nodegroups: { web: { size: 4, version: 1.32 } } }
steps:
  - upgrade: { Version: "1.33" }
  - say: A role that may not tag is refused before anything changes.
    upgrade: &faster { Version: "1.33", NodeRefresh: now, Nodes: { MaxUnavailable: 2 } }
    faults: [{ call: eks:UntagResource, kind: denied }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [eks:TagResource, MaxUnavailable], changes: [] }
  - say: The raise fails.
    upgrade: *faster
    updates: [{ of: nodegroup-config, fail: Unknown }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [did not set maxUnavailable 2], changes: [nodegroup-config web max-unavailable 2] }
  - say: The cancel comes while EKS works on the raise.
    upgrade: *faster
    when: [{ line: nodegroup-config, cancel: true }]
    expect:
      stack: UPDATE_ROLLBACK_COMPLETE
      changes: [nodegroup-config web max-unavailable 2, nodegroup-config web max-unavailable 1]
  - say: The wait for the restore does not count the time that a kill has cost.
    upgrade: *faster
    updates: [{ of: nodegroup web, fail: NodeCreationFailure, takes: 2m }]
    crashes: [{ call: eks:UpdateNodegroupConfig, nth: 2, kind: kill-before }]
    disableRollback: true
    expect:
      stack: UPDATE_FAILED
      changes: [nodegroup-config web max-unavailable 2, nodegroup web, nodegroup-config web max-unavailable 1]
  - rollBack: {}
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, changes: [] }
  - say: The roll fails.
    upgrade: *faster
    updates: [{ of: nodegroup web, fail: PodEvictionFailure, takes: 2m }]
    expect:
      reason: [PodEvictionFailure*a lower MaxUnavailable]
      stack: UPDATE_ROLLBACK_COMPLETE
      changes: [nodegroup-config web max-unavailable 2, nodegroup web, nodegroup-config web max-unavailable 1]
  - say: A pause comes between the raise and the roll. After the roll, someone sets another value.
    upgrade: *faster
    updates: [{ of: nodegroup web, takes: 2m }]
    when:
      - { line: nodegroup-config, outside: { pause: an incident } }
      - { line: paused, after: 15m, outside: { resume: true } }
      - { line: finished nodegroup web, outside: { maxUnavailable: { web: 3 } } }
    expect:
      status: Complete
      changes:
        - nodegroup-config web max-unavailable 2
        - nodegroup-config web max-unavailable 1
        - nodegroup-config web max-unavailable 2
        - nodegroup web
