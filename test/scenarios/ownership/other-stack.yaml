about: A cluster's resource belongs to one stack until that stack lets go.
cluster: { version: 1.32 }
steps:
  - upgrade: { Version: "1.32" }
  - stack: rival
    upgrade: { Version: "1.33", Scope: ControlPlane }
    expect: { stack: ROLLBACK_COMPLETE, code: AlreadyExists, reason: [stack shop], changes: [] }
  - { stack: rival, delete: true }
  - say: The Delete of a stranger touched nothing.
    stack: rival
    upgrade: { Version: "1.32" }
    expect: { stack: ROLLBACK_COMPLETE, code: AlreadyExists }
  - { stack: rival, delete: true }
  - deploy: { patch: { Resources: { Upgrade: { DeletionPolicy: Retain } } } }
  - delete: true
  - stack: rival
    upgrade: { Version: "1.33" }
    expect: { version: 1.33 }
