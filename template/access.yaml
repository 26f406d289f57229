AWSTemplateFormatVersion: "2010-09-09"
Description: Lets the eks-upgrade handler into one cluster's Kubernetes API, through an access entry.

Parameters:
  ClusterName:
    Type: String
  HandlerRoleArn:
    Description: The provider stack's output ExecutionRoleArn.
    Type: String
  Rights:
    Description: >-
      Least needs template/kubernetes/rbac.yaml applied in the cluster. ClusterAdmin needs nothing
      but this stack: no narrower access policy may change nodes.
    Type: String
    AllowedValues: [Least, ClusterAdmin]
    Default: Least

Conditions:
  IsAdmin: !Equals [!Ref Rights, ClusterAdmin]

Resources:
  AccessEntry:
    Type: AWS::EKS::AccessEntry
    Properties:
      ClusterName: !Ref ClusterName
      PrincipalArn: !Ref HandlerRoleArn
      Username: eks-upgrade
      KubernetesGroups: [eks-upgrade]
      AccessPolicies: !If
        - IsAdmin
        - - PolicyArn: !Sub arn:${AWS::Partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
            AccessScope: { Type: cluster }
        - !Ref AWS::NoValue
