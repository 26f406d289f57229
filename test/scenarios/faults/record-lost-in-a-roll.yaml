about: The record is lost while a new node starts. The request goes on with its roll, and makes no change twice.
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 2, max: 2 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33" }
    when: [{ line: launched web, outside: { loseRecords: true } }]
    expect: { status: Complete, count: { launch-template: 1, launched: 2 }, scalingGroups: { web: 1.33 size 2 max 2 } }
