package scenario_test

import (
	"strings"
	"testing"
)

func TestResourcesThatDoNotConcernAnUpgradeSucceedWithAnyAttribute(t *testing.T) {
	play(t, `
steps:
  - deploy: { template: stack.yaml }
    expect: { outputs: { Block: 10.0.1.0/24, Zone: us-east-1b, Answer: shop-Lookup-Answer, Account: "123456789012" } }
`, map[string]string{"stack.yaml": `
Transform: AWS::Serverless-2016-10-31
Parameters:
  Bastion: { Type: "AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>", Default: /aws/service/ami-amazon-linux-latest/any }
  Bootstrap: { Type: "AWS::SSM::Parameter::Value<String>", Default: /cdk-bootstrap/any/version }
Resources:
  Vpc: { Type: AWS::EC2::VPC, Properties: { CidrBlock: 10.0.0.0/16 } }
  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      AvailabilityZone: !Select [1, !GetAZs ""]
      CidrBlock: !Select [1, !Cidr [!GetAtt Vpc.CidrBlock, 4, 8]]
      Ipv6CidrBlock: !Select [1, !Cidr [!Select [0, !GetAtt Vpc.Ipv6CidrBlocks], 4, 64]]
  Role:
    Type: AWS::IAM::Role
    Properties: { Policies: [{ PolicyDocument: { Statement: [{ Effect: Allow, NotAction: "iam:*", Resource: "*" }] } }] }
  Function: { Type: AWS::Lambda::Function, Properties: { Code: { ZipFile: pass }, Role: !GetAtt Role.Arn } }
  Queue: { Type: AWS::SQS::Queue }
  Policy:
    Type: AWS::SQS::QueuePolicy
    Properties: { Queues: [!Ref Queue], PolicyDocument: { Statement: [{ Effect: Allow, Action: sqs:SendMessage }] } }
  Source: { Type: AWS::Lambda::EventSourceMapping, Properties: { EventSourceArn: !GetAtt Queue.Arn, FunctionName: !Ref Function } }
  Lookup: { Type: Custom::Lookup, Properties: { ServiceToken: !GetAtt Function.Arn } }
  Chart: { Type: Example::Kubernetes::Helm }
Outputs:
  Block: { Value: !GetAtt Subnet.CidrBlock }
  Zone: { Value: !GetAtt Subnet.AvailabilityZone }
  Answer: { Value: !GetAtt Lookup.Answer }
  Account: { Value: !Select [4, !Split [":", !GetAtt Function.Arn]] }
`})
}

func TestAMisspellingThatConcernsAnUpgradeFails(t *testing.T) {
	for resources, want := range map[string]string{
		"R: { Type: AWS::EKS::NodeGroup }":    "unrecognized resource type",
		"R: { Type: Community::EKS::Upgrad }": "unrecognized resource type",
		"R: { Type: Comunity::EKS::Upgrade }": "unrecognized resource type",
		"R: { Type: AWS::EKS::Cluster }, T: { Type: AWS::SNS::Topic, Properties: { A: !GetAtt R.Name } }":          "attribute Name of R",
		"R: { Type: AWS::EC2::LaunchTemplate }, T: { Type: AWS::SNS::Topic, Properties: { A: !GetAtt R.Latest } }": "attribute Latest of R",
		"R: { Type: AWS::AutoScaling::AutoScalingGroup, Properties: { LaunchConfigurationName: absent } }":         "absent not found",
	} {
		p, steps := start(t, "steps: [{ deploy: { patch: { Resources: { "+resources+" } } } }]", nil)
		if err := p.Steps(steps); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", resources, err, want)
		}
	}
}

func TestAutoScalingGroupsOfEveryFormLaunchWhatTheyDeclare(t *testing.T) {
	play(t, `
cluster: { version: 1.33 }
steps:
  - deploy: { template: stack.yaml }
    expect:
      scalingGroups: { shop-Classic: 1.32 size 1, shop-Mixed: 1.32 size 1, shop-Bastion: none size 0 }
      saw: [launched shop-Bastion]
  - deploy: { parameters: { Image: /aws/service/bottlerocket/aws-k8s-1.33/x86_64/latest/image_id } }
    expect: { saw: [Classic UPDATE_COMPLETE, Configuration DELETE_COMPLETE] }
  - outside: { scale: { shop-Classic: 1, shop-Mixed: 1 } }
  - wait: 5m
    expect: { scalingGroups: { shop-Classic: 1.32+1.33 size 2, shop-Mixed: 1.32+1.33 size 2 } }
`, map[string]string{"stack.yaml": `
Parameters:
  Image: { Type: "AWS::SSM::Parameter::Value<String>", Default: /aws/service/bottlerocket/aws-k8s-1.32/x86_64/latest/image_id }
Resources:
  Configuration: { Type: AWS::AutoScaling::LaunchConfiguration, Properties: { ImageId: !Ref Image } }
  Template: { Type: AWS::EC2::LaunchTemplate, Properties: { LaunchTemplateData: { ImageId: !Ref Image } } }
  Classic:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: { MinSize: 1, MaxSize: 2, LaunchConfigurationName: !Ref Configuration, Tags: [{ Key: kubernetes.io/cluster/shop, Value: owned }] }
  Mixed:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 1
      MaxSize: 2
      Tags: [{ Key: kubernetes.io/cluster/shop, Value: owned }]
      MixedInstancesPolicy:
        LaunchTemplate:
          LaunchTemplateSpecification: { LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber }
          Overrides: [{ InstanceType: m6i.large }]
  Bastion:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: { MinSize: 1, MaxSize: 1, LaunchTemplate: { LaunchTemplateId: !GetAtt Template.LaunchTemplateId, Version: 1 } }
`})
}

func TestAChangeOfACreateOnlyPropertyReplacesUnlessTheNameIsFixed(t *testing.T) {
	play(t, `
cluster: { version: 1.33 }
steps:
  - deploy: { template: stack.yaml }
  - deploy: { patch: { Resources: { Unnamed: { Properties: { DiskSize: 50 } } } } }
    fails: [Last]
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, outputs: { Group: shop-Unnamed }, count: { Unnamed DELETE_COMPLETE: 1 } }
  - deploy: {}
    expect: { outputs: { Group: shop-Unnamed-2 }, count: { Unnamed DELETE_COMPLETE: 1 } }
  - deploy: { patch: { Resources: { Addon: { Properties: { AddonName: kube-proxy } } } } }
    expect: { count: { Addon DELETE_COMPLETE: 1 }, addons: { kube-proxy: "v1.33*" } }
  - deploy: { patch: { Resources: { Named: { Properties: { DiskSize: 50 } } } } }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [custom-named], nodegroups: { workers: "1.33" } }
`, map[string]string{"stack.yaml": `
Resources:
  Unnamed: { Type: AWS::EKS::Nodegroup, Properties: { ClusterName: shop } }
  Named: { Type: AWS::EKS::Nodegroup, Properties: { ClusterName: shop, NodegroupName: workers } }
  Addon: { Type: AWS::EKS::Addon, Properties: { ClusterName: shop, AddonName: coredns } }
  Last: { Type: AWS::SNS::Topic, Properties: { A: !Ref Unnamed } }
Outputs:
  Group: { Value: !GetAtt Unnamed.NodegroupName }
`})
}

func TestCDKsCustomResourceCreatesAndUpdatesItsCluster(t *testing.T) {
	play(t, `
steps:
  - deploy: { patch: { Resources: { C: { Type: Custom::AWSCDK-EKS-Cluster, Properties: { Config: { name: shop, version: "1.32" } } } } } }
    expect: { version: 1.32 }
  - deploy: { patch: { Resources: { C: { Properties: { Config: { version: "1.33" } } } } } }
    expect: { version: 1.33 }
  - outside: { upgraded: 1.34 }
  - say: It does not send the version that runs already.
    deploy: { patch: { Resources: { C: { Properties: { Config: { version: "1.34" } } } } } }
    expect: { changes: [] }
  - deploy: { remove: [Resources.C.Properties.Config.version] }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [cannot remove cluster version] }
`, nil)
}

func TestANestedStackFindsItsUploadedTemplateByTheEndOfItsURL(t *testing.T) {
	play(t, `
steps:
  - deploy:
      uploaded: { stacks/child.yaml: child.yaml }
      patch: { Resources: { N: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: !Sub "https://b.s3.${AWS::URLSuffix}/v1/stacks/child.yaml" } } } }
    expect: { saw: [T CREATE_COMPLETE] }
`, map[string]string{"child.yaml": "Resources: { T: { Type: AWS::SNS::Topic } }"})
}
