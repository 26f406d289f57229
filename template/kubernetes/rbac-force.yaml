# Only for Nodes.Force, which deletes the pods that a budget holds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: eks-upgrade-force
rules:
  - { apiGroups: [""], resources: [pods], verbs: [delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: eks-upgrade-force
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: eks-upgrade-force }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: eks-upgrade }
