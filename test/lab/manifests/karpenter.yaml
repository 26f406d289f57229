# As much of Karpenter's v1 API as an upgrade touches. What the upgrade writes
# (budgets) is validated; other fields are kept as given.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodepools.karpenter.sh}
spec:
  group: karpenter.sh
  scope: Cluster
  names: {kind: NodePool, plural: nodepools}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [template]
              properties:
                template: {type: object, x-kubernetes-preserve-unknown-fields: true}
                disruption:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  default: {consolidateAfter: 0s}
                  required: [consolidateAfter]
                  properties:
                    consolidateAfter: {type: string}
                    budgets:
                      type: array
                      maxItems: 50
                      default: [{nodes: 10%}]
                      items:
                        type: object
                        x-kubernetes-validations:
                          - {rule: has(self.schedule) == has(self.duration), message: schedule and duration go together}
                        properties:
                          nodes: {type: string, default: 10%, pattern: '^(\d+|\d\d?%|100%)$'}
                          reasons: {type: array, items: {type: string, enum: [Drifted, Empty, Underutilized]}}
                          schedule: {type: string}
                          duration: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodeclaims.karpenter.sh}
spec:
  group: karpenter.sh
  scope: Cluster
  names: {kind: NodeClaim, plural: nodeclaims}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ec2nodeclasses.karpenter.k8s.aws}
spec:
  group: karpenter.k8s.aws
  scope: Cluster
  names: {kind: EC2NodeClass, plural: ec2nodeclasses}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [amiSelectorTerms]
              properties:
                amiSelectorTerms:
                  type: array
                  minItems: 1
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
