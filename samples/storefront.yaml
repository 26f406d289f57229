about: A made-up cluster with workloads. storefront.json is its capture, and `make sample` writes that again.
name: storefront
start: 2026-12-01T09:00:00Z
cluster:
  version: 1.34
  access: true
  subnets: [subnet-a, subnet-b, subnet-c]
  addons: { vpc-cni: {}, kube-proxy: {}, coredns: {}, aws-ebs-csi-driver: { configuration: "controller: {replicaCount: 2}" } }
  nodegroups:
    system: { size: 3, labels: { pool: system } }
    apps: { size: 6, maxUnavailable: 2, labels: { pool: apps } }
  scalingGroups:
    batch: { size: 3, labels: { pool: batch }, taints: [{ key: batch, effect: NoSchedule }] }
manifests:
  - |
    apiVersion: apps/v1
    kind: Deployment
    metadata: { name: coredns, namespace: kube-system }
    spec:
      replicas: 2
      selector: { matchLabels: { k8s-app: kube-dns } }
      template:
        metadata: { labels: { k8s-app: kube-dns } }
        spec:
          nodeSelector: { pool: system }
          priorityClassName: system-cluster-critical
          containers: [{ name: coredns, image: "registry.example.com/eks/coredns:v1.12.3-eksbuild.1", resources: { requests: { cpu: 100m } } }]
    ---
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: { name: coredns, namespace: kube-system }
    spec: { maxUnavailable: 1, selector: { matchLabels: { k8s-app: kube-dns } } }
    ---
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: { name: log-agent, namespace: monitoring }
    spec:
      selector: { matchLabels: { app: log-agent } }
      template:
        metadata: { labels: { app: log-agent } }
        spec:
          tolerations: [{ operator: Exists }]
          containers: [{ name: agent, image: "registry.example.com/log-agent:3", resources: { requests: { cpu: 50m } } }]
  - |
    apiVersion: apps/v1
    kind: Deployment
    metadata: { name: web, namespace: shop }
    spec:
      replicas: 12
      selector: { matchLabels: { app: web } }
      template:
        metadata: { labels: { app: web }, annotations: { lab.eks-upgrade.test/start-delay: 25s } }
        spec:
          nodeSelector: { pool: apps }
          containers: [{ name: web, image: "registry.example.com/web:41", resources: { requests: { cpu: 500m } } }]
    ---
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: { name: web, namespace: shop }
    spec: { maxUnavailable: 25%, selector: { matchLabels: { app: web } } }
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: { name: cart, namespace: shop }
    spec:
      replicas: 4
      selector: { matchLabels: { app: cart } }
      template:
        metadata: { labels: { app: cart }, annotations: { lab.eks-upgrade.test/start-delay: 40s } }
        spec:
          nodeSelector: { pool: apps }
          containers: [{ name: cart, image: "registry.example.com/cart:7", resources: { requests: { cpu: 500m } } }]
    ---
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: { name: cart, namespace: shop }
    spec: { maxUnavailable: 1, selector: { matchLabels: { app: cart } } }
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: { name: search, namespace: shop }
    spec:
      replicas: 1
      selector: { matchLabels: { app: search } }
      template:
        metadata: { labels: { app: search }, annotations: { lab.eks-upgrade.test/start-delay: 150s } }
        spec:
          nodeSelector: { pool: apps }
          containers: [{ name: search, image: "registry.example.com/search:2", resources: { requests: { cpu: "1" } } }]
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: { name: thumbnails, namespace: shop }
    spec:
      replicas: 6
      selector: { matchLabels: { app: thumbnails } }
      template:
        metadata: { labels: { app: thumbnails } }
        spec:
          nodeSelector: { pool: batch }
          tolerations: [{ key: batch, operator: Exists }]
          containers: [{ name: worker, image: "registry.example.com/thumbnails:5", resources: { requests: { cpu: "1" } } }]
  - |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: { name: db, namespace: shop }
    spec:
      replicas: 3
      selector: { matchLabels: { app: db } }
      volumeClaimTemplates:
        - metadata: { name: data }
          spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 100Gi } } }
      template:
        metadata: { labels: { app: db }, annotations: { lab.eks-upgrade.test/start-delay: 70s } }
        spec:
          nodeSelector: { pool: apps }
          containers: [{ name: db, image: "registry.example.com/db:16", resources: { requests: { cpu: "1" } } }]
    ---
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: { name: db, namespace: shop }
    spec: { minAvailable: 2, selector: { matchLabels: { app: db } } }
  - apiVersion: v1
    kind: PersistentVolume
    metadata: { name: db-0 }
    spec:
      accessModes: [ReadWriteOnce]
      capacity: { storage: 100Gi }
      csi: { driver: ebs.csi.aws.com, volumeHandle: vol-0 }
      claimRef: { namespace: shop, name: data-db-0 }
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a] }] }] } }
  - apiVersion: v1
    kind: PersistentVolume
    metadata: { name: db-1 }
    spec:
      accessModes: [ReadWriteOnce]
      capacity: { storage: 100Gi }
      csi: { driver: ebs.csi.aws.com, volumeHandle: vol-1 }
      claimRef: { namespace: shop, name: data-db-1 }
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: topology.kubernetes.io/zone, operator: In, values: [us-east-1b] }] }] } }
  - apiVersion: v1
    kind: PersistentVolume
    metadata: { name: db-2 }
    spec:
      accessModes: [ReadWriteOnce]
      capacity: { storage: 100Gi }
      csi: { driver: ebs.csi.aws.com, volumeHandle: vol-2 }
      claimRef: { namespace: shop, name: data-db-2 }
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: topology.kubernetes.io/zone, operator: In, values: [us-east-1c] }] }] } }
