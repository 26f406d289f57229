# Only for Preflight.HelmReleases. Helm keeps releases in secrets, and RBAC cannot allow just those.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: eks-upgrade-helm
rules:
  - { apiGroups: [""], resources: [secrets], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: eks-upgrade-helm
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: eks-upgrade-helm }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: eks-upgrade }
