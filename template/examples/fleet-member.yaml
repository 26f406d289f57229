AWSTemplateFormatVersion: "2010-09-09"
Description: One existing cluster as a member of a fleet, with a health gate. Deploy one stack for each cluster.

Parameters:
  ClusterName:
    Type: String
  KubernetesVersion:
    Description: The Kubernetes minor to run. Raise it in all stacks at once.
    Type: String
  Canary:
    Description: The cluster that goes first.
    Type: String
  AlarmName:
    Description: A CloudWatch alarm that fires when this cluster's workloads suffer.
    Type: String

Resources:
  Upgrade:
    Type: Community::EKS::Upgrade
    Properties:
      ClusterName: !Ref ClusterName
      Version: !Ref KubernetesVersion
      Fleet:
        Name: production
        MaxConcurrent: 3
        Canary: !Ref Canary
      HealthGate:
        BakeMinutes: 10
        Alarms: [!Ref AlarmName]
