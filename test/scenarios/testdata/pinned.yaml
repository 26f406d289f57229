AWSTemplateFormatVersion: "2010-09-09"
Description: A stack as it is before it adopts the resource, with the version on the cluster and the group.
Parameters:
  KubernetesVersion: { Type: String }
Resources:
  Cluster:
    Type: AWS::EKS::Cluster
    Properties:
      Name: shop
      Version: !Ref KubernetesVersion
      RoleArn: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/cluster
      ResourcesVpcConfig: { SubnetIds: [subnet-0000000a, subnet-0000000b] }
  Nodes:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: !Ref Cluster
      NodegroupName: workers
      Version: !Ref KubernetesVersion
      NodeRole: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/node
      Subnets: [subnet-0000000a, subnet-0000000b]
  App:
    Type: AWS::SSM::Parameter
    DependsOn: Nodes
    Properties: { Type: String, Value: !Ref KubernetesVersion }
