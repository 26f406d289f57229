about: A cluster to try the CLI on.
cluster:
  version: 1.31
  addons: { vpc-cni: {}, kube-proxy: {}, coredns: {} }
  nodegroups: { system: { size: 3 } }
  scalingGroups: { web: { size: 30 } }
  insights:
    - name: flow control
      api: /apis/flowcontrol.apiserver.k8s.io/v1beta3/flowschemas
      successor: /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas
      removedIn: 1.32
      caller: argocd
      ago: 240h
