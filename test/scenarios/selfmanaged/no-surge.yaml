about: Without surge, a group never has more instances than it had.
cluster: { version: 1.32, access: true, scalingGroups: { gpu: { size: 2, max: 2 } } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: gpu, Surge: "0" }] } }
    expect:
      never: [scaling-group gpu]
      saw: [instance gpu 1.32, launched gpu 1.33, instance gpu 1.32, launched gpu 1.33]
      scalingGroups: { gpu: 1.33 size 2 max 2 replaced 2 }
