about: Temporary changes are undone by a rollback and a Delete that have nothing to go by but the tags.
unsure: [callbacksOutliveCancel]
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 8, max: 8 } } }
steps:
  - upgrade: { Version: "1.32" }
  - say: The record is lost.
    upgrade: { Version: "1.33" }
    when: [{ line: launched web, cancel: true, outside: { loseRecords: true } }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, scalingGroups: { web: 1.32 size 8 max 8 * launches 1 for 1.32 } }
  - say: The table is down.
    upgrade: { Version: "1.33" }
    when: [{ line: instance web, after: 15s, cancel: true, faults: [{ call: "dynamodb:*", kind: denied }] }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, scalingGroups: { web: 1.32+1.33 size 8 max 8 } }
  - say: EKS is down.
    upgrade: { Version: "1.33" }
    when: [{ line: instance web, after: 15s, cancel: true, faults: [{ call: "eks:*", kind: unavailable }] }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, scalingGroups: { web: 1.32+1.33 size 8 max 8 } }
  - say: Nothing can be undone, and the message says so.
    upgrade: { Version: "1.33" }
    when: [{ line: launched web, faults: [{ call: "autoscaling:*", kind: denied }] }]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, message: [eks-upgrade cleanup], metrics: { EKSUpgrade/UndoUnfinished: 1 } }
  - delete: true
    expect: { scalingGroups: { web: 1.32+1.33 size 8 max 8 } }
