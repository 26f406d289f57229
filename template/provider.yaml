AWSTemplateFormatVersion: "2010-09-09"
Description: Installs the Community::EKS::Upgrade resource type in this account and region.

Parameters:
  HandlerPackage:
    Description: The type's package in S3, as s3://bucket/key.zip.
    Type: String
    AllowedPattern: ^s3://.+\.zip$
  TableName:
    Description: The state table. Any other name must also be set in the type's configuration.
    Type: String
    Default: eks-upgrade
  LogGroupName:
    Description: The log group. Any other name must also be set in the type's configuration.
    Type: String
    Default: eks-upgrade
  ImageParameterPrefix:
    Description: The SSM path under which your own AMI parameters live, without a trailing slash.
    Type: String
    Default: /images
    AllowedPattern: ^/[A-Za-z0-9_./-]*[A-Za-z0-9_.-]$

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Ref TableName
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }
      SSESpecification: { SSEEnabled: true }

  LogGroup:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      LogGroupName: !Ref LogGroupName
      RetentionInDays: 365

  # Everything the handler does, it does as this role. docs/permissions.md gives the reasons.
  ExecutionRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: resources.cloudformation.amazonaws.com }
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
              StringLike:
                aws:SourceArn: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:type/resource/Community-EKS-Upgrade/*
      MaxSessionDuration: 43200
      Policies:
        - PolicyName: eks-upgrade
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: TellARollbackFromAnUpdate
                Effect: Allow
                Action: [cloudformation:DescribeStacks, cloudformation:DescribeStackResource]
                Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/*
              - Sid: KeepState
                Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:Scan]
                Resource: !GetAtt Table.Arn
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt LogGroup.Arn
              - Sid: UpgradeClusters
                Effect: Allow
                Action:
                  - eks:DescribeAddon
                  - eks:DescribeCluster
                  - eks:DescribeNodegroup
                  - eks:DescribeUpdate
                  - eks:ListAddons
                  - eks:ListNodegroups
                  - eks:ListUpdates
                  - eks:UpdateAddon
                  - eks:UpdateClusterVersion
                  - eks:UpdateNodegroupVersion
                Resource:
                  - !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/*
                  - !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:addon/*
                  - !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:nodegroup/*
              - Sid: ReadWhatHasNoArn
                Effect: Allow
                Action:
                  - ec2:DescribeLaunchTemplateVersions
                  - ec2:DescribeSubnets
                  - eks:DescribeAddonVersions
                  - eks:DescribeClusterVersions
                Resource: "*"
              - Sid: KeepAnAddonsRole
                Effect: Allow
                Action: iam:PassRole
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*
                Condition:
                  StringEquals:
                    iam:PassedToService: eks.amazonaws.com
              - Sid: FindImages
                Effect: Allow
                Action: ssm:GetParameter
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}::parameter/aws/service/*
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${ImageParameterPrefix}/*
              - Sid: AddLaunchTemplateVersions
                Effect: Allow
                Action: ec2:CreateLaunchTemplateVersion
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/*
              # EKS checks that its caller could launch the template. The handler launches nothing.
              - Sid: UseLaunchTemplates
                Effect: Allow
                Action: ec2:RunInstances
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:*
                Condition:
                  ArnLike:
                    ec2:LaunchTemplate: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:launch-template/*
              - Sid: UseLaunchTemplatesWithTags
                Effect: Allow
                Action: ec2:CreateTags
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:*
                Condition:
                  StringEquals:
                    ec2:CreateAction: RunInstances

  # The CloudFormation plugin opens a log stream and counts invocations as this role.
  PluginRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: resources.cloudformation.amazonaws.com }
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
      MaxSessionDuration: 43200
      Policies:
        - PolicyName: eks-upgrade-plugin
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt LogGroup.Arn
              - Effect: Allow
                Action: logs:DescribeLogGroups
                Resource: "*"
              - Effect: Allow
                Action: cloudwatch:PutMetricData
                Resource: "*"
                Condition:
                  StringLike:
                    cloudwatch:namespace: AWS/CloudFormation/*

  TypeVersion:
    Type: AWS::CloudFormation::ResourceVersion
    Properties:
      TypeName: Community::EKS::Upgrade
      SchemaHandlerPackage: !Ref HandlerPackage
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig:
        LogGroupName: !Ref LogGroup
        LogRoleArn: !GetAtt PluginRole.Arn

  DefaultVersion:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Properties:
      TypeVersionArn: !Ref TypeVersion

Outputs:
  ExecutionRoleArn:
    Description: The role that the handler acts as.
    Value: !GetAtt ExecutionRole.Arn
  TypeConfiguration:
    Description: For `aws cloudformation set-type-configuration`, needed only if a name above is not the default.
    Value: !Sub '{"TableName": "${Table}", "LogGroupName": "${LogGroup}"}'
