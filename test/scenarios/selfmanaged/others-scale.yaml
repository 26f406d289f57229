about: What others do to the capacity in mid-roll stands.
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 6, max: 12 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Nodes: { Surge: 2 } }
    when:
      - { line: instance web, outside: { scale: { web: 3 } } }
      - { line: instance web, nth: 2, after: 30s, outside: { interrupt: [web] } }
      - { line: instance web, nth: 3, after: 20s, outside: { scale: { web: -4 } } }
    expect: { status: Complete, scalingGroups: { web: 1.33 size 5 max 12 } }
