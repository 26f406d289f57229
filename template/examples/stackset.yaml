AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Upgrades one cluster in each account and region of an organizational unit, a few accounts at a
  time and region by region, stopping at the first failure. Each needs the provider stack.

Parameters:
  KubernetesVersion:
    Description: The Kubernetes minor to run. Raise it to upgrade.
    Type: String
  ClusterName:
    Description: The name that the cluster has in each account and region.
    Type: String
  OrganizationalUnitId:
    Type: String
  Regions:
    Description: In the order in which they are upgraded.
    Type: CommaDelimitedList

Resources:
  Upgrades:
    Type: AWS::CloudFormation::StackSet
    Properties:
      StackSetName: !Ref AWS::StackName
      PermissionModel: SERVICE_MANAGED
      AutoDeployment: { Enabled: false }
      OperationPreferences:
        RegionConcurrencyType: SEQUENTIAL
        RegionOrder: !Ref Regions
        MaxConcurrentCount: 3
        FailureToleranceCount: 0
        ConcurrencyMode: SOFT_FAILURE_TOLERANCE
      StackInstancesGroup:
        - DeploymentTargets: { OrganizationalUnitIds: [!Ref OrganizationalUnitId] }
          Regions: !Ref Regions
      Parameters:
        - { ParameterKey: ClusterName, ParameterValue: !Ref ClusterName }
        - { ParameterKey: KubernetesVersion, ParameterValue: !Ref KubernetesVersion }
      TemplateBody: |
        Parameters:
          ClusterName: { Type: String }
          KubernetesVersion: { Type: String }
        Resources:
          Upgrade:
            Type: Community::EKS::Upgrade
            Properties:
              ClusterName: !Ref ClusterName
              Version: !Ref KubernetesVersion
