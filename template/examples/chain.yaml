AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Upgrades an existing cluster with the custom resource. Each link has an hour, of which it works
  53 minutes, so these four cover three and a half hours. Links that are not needed take seconds.

Parameters:
  ClusterName:
    Type: String
  KubernetesVersion:
    Description: The Kubernetes minor to run. Raise it to upgrade.
    Type: String
  ServiceToken:
    Description: The provider stack's output of that name.
    Type: String

# The links must have the same properties, but for Continues.
Resources:
  Hour1:
    Type: Custom::EKSUpgrade
    Properties:
      ServiceToken: !Ref ServiceToken
      ClusterName: !Ref ClusterName
      Version: !Ref KubernetesVersion
      Continues: true

  Hour2:
    Type: Custom::EKSUpgrade
    DependsOn: Hour1
    Properties:
      ServiceToken: !Ref ServiceToken
      ClusterName: !Ref ClusterName
      Version: !Ref KubernetesVersion
      Continues: true

  Hour3:
    Type: Custom::EKSUpgrade
    DependsOn: Hour2
    Properties:
      ServiceToken: !Ref ServiceToken
      ClusterName: !Ref ClusterName
      Version: !Ref KubernetesVersion
      Continues: true

  # The last link fails if time runs out. Other resources depend on this one.
  Upgrade:
    Type: Custom::EKSUpgrade
    DependsOn: Hour3
    Properties:
      ServiceToken: !Ref ServiceToken
      ClusterName: !Ref ClusterName
      Version: !Ref KubernetesVersion

Outputs:
  CurrentVersion:
    Value: !GetAtt Upgrade.CurrentVersion
  UpgradeStatus:
    Value: !GetAtt Upgrade.Status
