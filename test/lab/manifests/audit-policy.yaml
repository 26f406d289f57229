apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - level: None
    users: [lab:system, system:apiserver]
  # The body tells whether a removal was a dry run.
  - level: Request
    verbs: [create]
    resources: [{group: "", resources: [pods/eviction]}]
  - level: Request
    verbs: [delete, deletecollection]
    resources: [{group: "", resources: [pods]}]
  - level: Metadata
