# Only for RemoveRole on a cluster that uses aws-auth. Whoever may edit that can become anyone.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: eks-upgrade-aws-auth
  namespace: kube-system
rules:
  - { apiGroups: [""], resources: [configmaps], resourceNames: [aws-auth], verbs: [get, update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: eks-upgrade-aws-auth
  namespace: kube-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: eks-upgrade-aws-auth }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: eks-upgrade }
