package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

const oneResource = `
Parameters: {Minor: {Type: String}, Skip: {Type: CommaDelimitedList, Default: none}}
Resources:
  Upgrade:
    Type: Custom::EKSUpgrade
    Properties: {ServiceToken: !ImportValue token, ClusterName: shop, Version: !Ref Minor, Nodes: {Exclude: !Ref Skip}}`

// oneStack is an account with the stack "shop", which was deployed from oneResource.
type oneStack struct{}

func (oneStack) Stack(id string) (*template.Deployed, error) {
	if id != "shop" {
		return nil, &smithy.GenericAPIError{Code: "ValidationError", Message: "no such stack"}
	}
	parameters := map[string]template.DeployedParameter{"Minor": {Value: "1.32"}, "Skip": {Value: "db"}}
	return &template.Deployed{ID: id, Name: id, RootID: id, Parameters: parameters}, nil
}

func (oneStack) Template(string) (template.Value, error) { return template.Parse([]byte(oneResource)) }
func (oneStack) Parameter(string) (string, error)        { return "", errors.New("no such parameter") }
func (oneStack) Export(string) (string, error)           { return "", errors.New("no such export") }

// planRequest is what plan asks of the engine.
func planRequest(t *testing.T, args string) (engine.Request, error) {
	t.Helper()
	var (
		s    = &source{stdin: strings.NewReader("{ClusterName: piped, Version: '1.33'}"), preview: true}
		part planPart
		cmd  cobra.Command
	)
	s.upgradeFlags(&cmd)
	part.flags(&cmd)
	if err := cmd.ParseFlags(strings.Fields(args)); err != nil {
		t.Fatal(err)
	}
	return s.requestFor(part, oneStack{}, "us-east-1")
}

var exampleFiles = map[string]string{
	"properties.yaml":     "{ClusterName: shop, Version: '1.33', NodeRefresh: jan, Continues: true, Nodes: {Exclude: [db]}}",
	"resource.yaml":       "{Type: Community::EKS::Upgrade, Properties: {ClusterName: shop, Version: '1.33'}}",
	"refers.yaml":         "{ClusterName: !Ref Name, Version: '1.33'}",
	"stacks/stack.yaml":   oneResource,
	"empty-stack.yaml":    "Resources: {Topic: {Type: AWS::SNS::Topic}}",
	"aws-cli.json":        `[{"ParameterKey": "Minor", "ParameterValue": "1.34"}, {"ParameterKey": "Skip", "UsePreviousValue": true}]`,
	"no-key.json":         `[{"ParameterValue": "1.34"}]`,
	"pipeline.json":       `{"Parameters": {"Minor": "1.34", "Skip": ["a", "b"]}}`,
	"deploy/gitsync.yaml": "{template-file-path: stacks/stack.yaml, parameters: {Minor: '1.35'}}",
}

func TestFlagsAndFilesBecomeProperties(t *testing.T) {
	inFolder(t, exampleFiles)
	for args, want := range map[string]string{
		"-c shop --version 1.33 --downgrade --relay r":     `"Version": "1.33", "OnLowerVersion": "Downgrade", "KubernetesRelay": "r"`,
		"-c shop --version 1.33 --set Nodes.Surge=3":       `"Version": "1.33", "Nodes": {"Surge": "3"}`,
		"-c shop --version 1.33 --set Nodes.Exclude=[a,b]": `"Version": "1.33", "Nodes": {"Exclude": ["a", "b"]}`,
		"-c shop --version 1.33 --waive Alarm --group web": `"Version": "1.33", "Scope": "Nodes", "Preflight": {"Waive": ["Alarm"]}`,
		"-f properties.yaml --version 1.34 --exclude a,b":  `"Version": "1.34", "NodeRefresh": "jan", "Nodes": {"Exclude": ["db", "a", "b"]}`,
		"-f properties.yaml --phase control-plane":         `"Version": "1.33", "Scope": "ControlPlane", "Nodes": {"Exclude": ["db"]}`,
		"-f resource.yaml":                                  `"Version": "1.33"`,
		"-f - -c shop":                                      `"Version": "1.33"`,
		"-f refers.yaml -c shop":                            `"Version": "1.33"`,
		"-f stacks/stack.yaml --version 1.33":               `"Version": "1.33", "Nodes": {"Exclude": ["none"]}`,
		"--stack shop":                                      `"Version": "1.32", "Nodes": {"Exclude": ["db"]}`,
		"--stack shop --parameters aws-cli.json":            `"Version": "1.34", "Nodes": {"Exclude": ["db"]}`,
		"--stack shop --parameters pipeline.json -p Skip=c": `"Version": "1.34", "Nodes": {"Exclude": ["c"]}`,
		"-f stacks/stack.yaml --parameters pipeline.json":   `"Version": "1.34", "Nodes": {"Exclude": ["a", "b"]}`,
		"-f deploy/gitsync.yaml":                            `"Version": "1.35", "Nodes": {"Exclude": ["none"]}`,
		"--parameters deploy/gitsync.yaml":                  `"Version": "1.35", "Nodes": {"Exclude": ["none"]}`,
	} {
		t.Run(args, func(t *testing.T) {
			req, err := planRequest(t, args)
			wanted, wantErr := spec.Decode([]byte(`{"ClusterName": "shop", ` + want + "}"))
			if err := errors.Join(err, wantErr); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(wanted, req.Desired); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBadInputNamesWhatToCorrect(t *testing.T) {
	inFolder(t, exampleFiles)
	for args, want := range map[string]string{
		"--version 1.33":                                    "--cluster",
		"-c shop":                                           "--version",
		"-f resource.yaml --set Nodes.Surge":                "--set",
		"-f resource.yaml --set Nodes.Exclude=[a":           "--set Nodes.Exclude",
		"-f resource.yaml -p Minor=1.33":                    "need a template",
		"-f resource.yaml --phase node":                     "nodes",
		"-f resource.yaml --phase addons --group web":       "--group",
		"-f resource.yaml --manifests missing":              "--manifests",
		"-f refers.yaml":                                    "ClusterName",
		"-f aws-cli.json":                                   "aws-cli.json",
		"-f empty-stack.yaml":                               "Community::EKS::Upgrade",
		"-f stacks/stack.yaml":                              "--parameter",
		"-f deploy/gitsync.yaml --parameters pipeline.json": "without --parameters",
		"--stack other":                                     "--stack",
		"--stack shop -p Minr=1.33":                         "Minor",
		"--stack shop -p Minor":                             "Name=value",
		"--stack shop --parameters no-key.json":             "ParameterKey",
		"--stack shop --nested Child=empty-stack.yaml":      "Child",
	} {
		t.Run(args, func(t *testing.T) {
			_, err := planRequest(t, args)
			expectBadInput(t, err, want)
		})
	}
}

func TestTheChoiceAmongATemplatesUpgradeResources(t *testing.T) {
	resource := func(id, dependsOn, properties string) string {
		return fmt.Sprintf("%s: {Type: Custom::EKSUpgrade, DependsOn: [%s], Properties: {Version: '1.33', %s}}, ", id, dependsOn, properties)
	}
	pair := resource("Plane", "", "ClusterName: shop, Scope: ControlPlane") + resource("Nodes", "Plane", "ClusterName: shop, Scope: Nodes")
	chain := resource("First", "", "ClusterName: shop, Continues: true") + resource("Last", "First", "ClusterName: shop")
	two := resource("Blog", "", "ClusterName: blog") + resource("Shop", "", "ClusterName: shop")
	for _, c := range []struct{ resources, args, want string }{
		{resources: pair, want: "Plane and Nodes"},
		{resources: pair, args: "--phase control-plane", want: "Plane, checking Nodes"},
		{resources: pair, args: "--resource Plane", want: "Plane, checking Nodes"},
		{resources: pair, args: "--group web", want: "Nodes"},
		{resources: pair, args: "--resource Other"},
		{resources: chain, want: "First"},
		{resources: chain, args: "--resource Last", want: "First"},
		{resources: two},
		{resources: two, args: "-c other"},
		{resources: two, args: "-c shop", want: "Shop"},
		{resources: two, args: "--resource Blog", want: "Blog"},
	} {
		t.Run(c.want+c.args, func(t *testing.T) {
			inFolder(t, map[string]string{"stack.yaml": "Resources: {" + c.resources + "}"})
			req, err := planRequest(t, "-f stack.yaml "+c.args)
			if c.want == "" {
				expectBadInput(t, err, "--resource")
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			chosen := req.Manual.Template
			got := chosen.Own.Resource.ID
			if chosen.Both {
				got += " and " + chosen.Nodes.Resource.ID
			} else if chosen.Nodes != nil {
				got += ", checking " + chosen.Nodes.Resource.ID
			}
			if got != c.want {
				t.Errorf("it chose %s", got)
			}
		})
	}
}

func TestDrainFlagsBecomeTheRulesOfADrain(t *testing.T) {
	s := &source{cluster: "shop", relay: "r"}
	_, p, err := s.withoutVersion(drainRules{timeoutMinutes: 7, force: true, evictBarePods: true}.settings()...)
	hasRules := p.Nodes.Force && p.Nodes.Drain.TimeoutMinutes == 7 && p.Nodes.Drain.BarePods == spec.Evict
	if err != nil || !hasRules || p.ClusterName != "shop" || p.KubernetesRelay != "r" {
		t.Errorf("the properties are %+v: %v", p, err)
	}
	_, _, err = s.withoutVersion(drainRules{timeoutMinutes: -1}.settings()...)
	expectBadInput(t, err, "TimeoutMinutes")
	_, _, err = new(source).withoutVersion()
	expectBadInput(t, err, "--cluster")
}
