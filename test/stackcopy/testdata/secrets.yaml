# Every text that begins with PLANTED must stay out of a copy.
Transform: AWS::LanguageExtensions
Description: PLANTED-description
Metadata:
  Note: PLANTED-metadata
  # On purpose: a planted instance type, an unused condition, an unknown type, and a nested template by its path.
  cfn-lint: { config: { ignore_checks: [W1030, W8001, E3006, W3002] } }
Rules:
  Check: { Assertions: [{ Assert: !Equals [!Ref Token, PLANTED-rule], AssertDescription: PLANTED-assertion }] }

Parameters:
  Minor: { Type: String, Default: "1.33", Description: PLANTED-parameter-description, ConstraintDescription: PLANTED-constraint }
  Password: { Type: String, NoEcho: true, Default: PLANTED-noecho-default, AllowedValues: [PLANTED-noecho-default, PLANTED-noecho-value] }
  HiddenType: { Type: String, NoEcho: true, Default: PLANTED-noecho-in-kept-property }
  Token: { Type: String, Default: PLANTED-default, AllowedPattern: "PLANTED-.*" }
  ApiKey: { Type: String, Default: PLANTED-compared-with-nothing }
  Pair: { Type: String, Default: "user:PLANTED-split-in-a-condition" }
  Stage: { Type: String, Default: PLANTED-compared-for-a-dropped-value }
  Unused: { Type: String, Default: PLANTED-unused }
  Keys: { Type: CommaDelimitedList, Default: "PLANTEDloopA,PLANTEDloopB" }
  Stored: { Type: "AWS::SSM::Parameter::Value<String>", Default: /app/token }
  Column: { Type: String, Default: Size }

Mappings:
  Settings:
    prod: { Size: m6i.large, Key: PLANTED-beside-a-kept-entry }
    test: { Size: PLANTED-other-first-key }
  Credentials:
    prod: { Key: PLANTED-mapping }

Conditions:
  HasKey: !Not [!Equals [!Ref ApiKey, ""]]
  IsKnownPassword: !Equals [!Ref Password, PLANTED-compared-with-noecho]
  IsUser: !Equals [!Select [0, !Split [":", !Ref Pair]], user]
  IsStage: !Equals [!Ref Stage, PLANTED-compared-for-a-dropped-value]
  Unreached: !Equals [!Ref Token, PLANTED-unreached-condition]

Resources:
  Cluster:
    Type: Custom::AWSCDK-EKS-Cluster
    Metadata: { Note: PLANTED-resource-metadata }
    Properties:
      ServiceToken: PLANTED-service-token
      AssumeRoleArn: PLANTED-assumed-role
      Config:
        name: prod
        version: "1.33"
        accessConfig: { authenticationMode: API }
        tags: { owner: PLANTED-cdk-tag }
        logging: { note: PLANTED-cdk-logging }
  Upgrade:
    Type: Community::EKS::Upgrade
    DependsOn: Addon
    Properties:
      ClusterName: !Ref Cluster
      Version: !Sub ["${Wanted}", { Wanted: !Ref Minor, Spare: PLANTED-unused-variable }]
  Addon:
    Type: AWS::EKS::Addon
    Properties:
      ClusterName: !Ref Cluster
      AddonName: kube-proxy
      ConfigurationValues: '{"podLabels": {"token": "PLANTED-add-on-value"}}'
      Tags: [{ Key: owner, Value: PLANTED-add-on-tag }]
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      VersionDescription: PLANTED-version-description
      LaunchTemplateData:
        ImageId: "{{resolve:ssm:/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id}}"
        InstanceType: !FindInMap [Settings, prod, !Ref Column]
        KeyName: PLANTED-key-name
        UserData:
          Fn::Base64: !Sub
            - echo PLANTED-user-data ${Token} ${Stored} ${Inline} ${Mapped} ${Imported} ${Pair} {{resolve:ssm:/app/token}}
            - Inline: PLANTED-variable
              Mapped: !FindInMap [Credentials, prod, Key]
              Imported: !ImportValue app-token
  Spare:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        InstanceType: !Ref HiddenType
        IamInstanceProfile: { Name: "{{resolve:secretsmanager:PLANTED-secret-name}}" }
        ImageId: !Join ["", ["{{resolve:ssm-secure:", PLANTED-secure-name, !Ref Cluster, "}}"]]
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 0
      MaxSize: 1
      LaunchTemplate: { LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber }
      Tags:
        - { Key: !Sub "kubernetes.io/cluster/${Cluster}", Value: owned, PropagateAtLaunch: true }
        - { Key: PLANTED-tag-key, Value: PLANTED-tag, PropagateAtLaunch: true }
  Person:
    Type: AWS::EKS::AccessEntry
    Properties: { ClusterName: !Ref Cluster, PrincipalArn: "arn:aws:iam::123456789012:user/PLANTED-person", Username: PLANTED-user }
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: { Statement: [{ Condition: { StringEquals: { "sts:ExternalId": PLANTED-policy } } }] }
  Function:
    Type: AWS::Lambda::Function
    Condition: HasKey
    Properties:
      Role: !GetAtt Role.Arn
      Runtime: python3.13
      Handler: index.handle
      Code: { ZipFile: PLANTED-code }
      Environment:
        Variables:
          KEY: !If [IsKnownPassword, PLANTED-then, !If [IsUser, !Ref ApiKey, PLANTED-else]]
          STAGE: !If [IsStage, a, b]
          PASSWORD: !Ref Password
          Fn::ForEach::Keys: [Key, !Ref Keys, { "VAR_${Key}": PLANTED-in-a-property-loop }]
  Fn::ForEach::Values:
    - Name
    - [A, B]
    - Value${Name}:
        Type: AWS::SSM::Parameter
        Properties: { Type: String, Value: !Sub "PLANTED-in-a-loop-${Name}" }
  Unknown:
    Type: Acme::Vault::Entry
    Properties: { PLANTEDproperty: PLANTED-unknown-type, Version: PLANTED-unknown-version, Command: [sh, -c, PLANTED-command] }
  Child:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: secrets-child.yaml
      Parameters: { Cluster: !Ref Cluster, Literal: PLANTED-argument, Passed: !Ref Password, Hidden: PLANTED-noecho-argument, Mode: PLANTED-compared-argument }
  Reader:
    Type: AWS::SNS::Topic
    Properties: { DisplayName: !GetAtt Child.Outputs.Read }

Outputs:
  Token: { Value: PLANTED-output, Description: PLANTED-output-description, Export: { Name: PLANTED-export-name } }
