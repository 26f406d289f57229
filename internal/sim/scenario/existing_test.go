package scenario_test

import (
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

func TestAnExistingStackTakesOverWhatRuns(t *testing.T) {
	p, steps := start(t, `
launchTemplates: { real: { InstanceType: m6i.large } }
parameters: { /size: m6i.2xlarge }
cluster: { version: 1.32, nodegroups: { made-up-name: { launchTemplate: real } } }
stacks:
  - parameters: { Note: first }
    resolved: { Size: m6i.large }
    resources: { Cluster: shop, Launch: lt-00000000000000001, Unused: lt-gone, Topic: topic-1, Child: shop-Child-X1, Child/Nodes: shop/made-up-name, Child/Theirs: test/a }
    body:
      Parameters:
        Note: { Type: String }
        Size: { Type: "AWS::SSM::Parameter::Value<String>", Default: /size }
      Resources:
        Cluster: { Type: "AWS::EKS::Cluster" }
        Launch: { Type: "AWS::EC2::LaunchTemplate", Properties: { LaunchTemplateData: { InstanceType: !Ref Size } } }
        Unused: { Type: "AWS::EC2::LaunchTemplate" }
        Topic: { Type: "AWS::SNS::Topic", Properties: { DisplayName: !Ref Note } }
        Child:
          Type: AWS::CloudFormation::Stack
          Properties: { TemplateURL: child, Parameters: { Cluster: !Ref Cluster, Launch: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber } }
      Outputs:
        Topic: { Value: !Ref Topic }
        Child: { Value: !GetAtt Child.Outputs.Name }
    nestedBodies:
      child:
        Parameters: { Cluster: { Type: String }, Launch: { Type: String }, Version: { Type: String } }
        Resources:
          Nodes: { Type: "AWS::EKS::Nodegroup", Properties: { ClusterName: !Ref Cluster, LaunchTemplate: { Id: !Ref Launch, Version: !Ref Version } } }
          Theirs: { Type: "AWS::EKS::Nodegroup", Properties: { ClusterName: test, LaunchTemplate: { Id: !Ref Launch, Version: !Ref Version } } }
        Outputs: { Name: { Value: !Ref "AWS::StackName" } }
steps:
  - deploy: { parameters: { Note: second } }
    expect: { nodegroups: { made-up-name: "1.32 rolled 1 release * template 2" }, outputs: { Topic: topic-1, Child: shop-Child-X1 } }
  - deploy: { body: { Resources: { Cluster: { Type: "AWS::EKS::Cluster" } } } }
    expect: { version: 1.32 }`, nil)
	launch, err := p.EC2.LaunchTemplate("", "real")
	must(t, err)
	if len(launch.Versions) != 1 {
		t.Errorf("restoring the stack left %d versions of the launch template", len(launch.Versions))
	}
	must(t, p.Steps(steps))
	if groups := p.Snapshot("shop").Nodegroups; len(groups) > 0 {
		t.Errorf("the stack did not delete the group that it took over: %v", groups)
	}
}

func TestAStackThatCannotBeRestoredSaysWhy(t *testing.T) {
	for source, want := range map[string]string{
		"stacks: [{ name: a }]": "stack a: give its template",
		`stacks: [{ body: { Resources: { C: { Type: "AWS::CloudFormation::Stack", Properties: { TemplateURL: x } } } } }]`: "C: there is no template at x",
	} {
		s, err := scenario.Parse([]byte(source))
		must(t, err)
		if _, err := s.Start(scenario.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, and should have %q", err, want)
		}
	}
}
