package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

// verdict lists the findings that block, and those about the stack that were not checked, as "severity code object".
// It also returns the text of all findings.
func verdict(t *testing.T, r built.Result) (lines, text string) {
	t.Helper()
	var p struct {
		Findings []struct{ Severity, Code, Object, Problem, Fix string }
	}
	must(t, json.NewDecoder(strings.NewReader(r.Stdout)).Decode(&p))
	var found []string
	for _, f := range p.Findings {
		aboutStack := strings.HasPrefix(f.Code, "Stack") || strings.HasPrefix(f.Object, "resource ")
		if f.Severity == "blocker" || (f.Severity == "not-checked" && aboutStack) {
			found = append(found, f.Severity+" "+f.Code+" "+f.Object)
		}
		text += f.Problem + "; " + f.Fix + "\n"
	}
	slices.Sort(found)
	return strings.Join(found, ", "), text
}

// expectPlan runs plan, which must give a verdict and say some texts.
func (a account) expectPlan(t *testing.T, args, want string, texts ...string) {
	t.Helper()
	code := 0
	if strings.Contains(want, "blocker") {
		code = 3
	}
	got, text := verdict(t, a.run(code, "plan -o json "+args))
	if got != want {
		t.Errorf("plan %s\nfinds %q, not %q:\n%s", args, got, want, text)
	}
	contains(t, text, texts...)
}

// saveFiles writes files under a new folder, and returns that.
func saveFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	return root
}

const undeployed = `
parameters: {/platform/next: "1.33", /platform/running: "1.32"}
exports: {cluster-name: shop}
cluster:
  version: 1.32
  addons: {coredns: {}, vpc-cni: {version: v1.18.3-eksbuild.2}}
  nodegroups: {workers: {}}
  scalingGroups: {shop-Pool-1A2B3C: {}}
`

// beside is a template whose upgrade resource takes shop to 1.33.
func beside(resources string, sections ...string) string {
	const upgrade = `Upgrade: {Type: Community::EKS::Upgrade, Properties: {ClusterName: shop, Version: "1.33"}}`
	return "{" + strings.Join(append(sections, "Resources: {"+upgrade+", "+resources+"}"), ", ") + "}"
}

func ownCluster(properties string) string {
	return "Cluster: {Type: AWS::EKS::Cluster, Properties: {" + properties + "}}"
}

func optimizedAMI(minor string) string {
	return "/aws/service/eks/optimized-ami/" + minor + "/amazon-linux-2023/x86_64/standard/recommended/image_id"
}

func rollingGroup(logicalID, cluster, imageID string) string {
	return fmt.Sprintf(`Launch: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: %s}}},
%s: {Type: AWS::AutoScaling::AutoScalingGroup, UpdatePolicy: {AutoScalingRollingUpdate: {}}, Properties: {
LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}, Tags: [{Key: kubernetes.io/cluster/%s}]}}`, imageID, logicalID, cluster)
}

func TestTemplatesAsPeopleWriteThem(t *testing.T) {
	a := start(t, undeployed)
	const (
		raised    = "blocker StackChangesVersion resource Cluster"
		unchecked = "not-checked StackChangesVersion resource Cluster"
		open      = "Parameters: {Open: {Type: String}}"
		maybe     = "Conditions: {Maybe: !Equals [!Ref Open, a]}"
	)
	dynamic := func(parameter string) string { return `"{{resolve:ssm:` + parameter + `}}"` }
	typed := func(parameter string) string {
		return `Parameters: {P: {Type: "AWS::SSM::Parameter::Value<String>", Default: ` + parameter + "}}"
	}
	group := func(properties string) string {
		return "Group: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: shop, " + properties + "}}"
	}
	for _, c := range []struct{ template, want, says string }{
		{template: beside(ownCluster(`Name: shop, Version: "1.32"`))},
		{template: beside(ownCluster(`Name: shop, Version: "1.32", Version: "1.33"`)), want: raised},
		{template: beside(ownCluster(`Version: "1.33"`)), want: raised},
		{template: beside(ownCluster(`Version: "1.34"`) + ", Ours: {Type: AWS::EKS::Cluster, Properties: {Name: shop}}"), says: "cluster shop*: Cluster"},
		{template: beside(ownCluster(`Name: !FindInMap [M, a, b], Version: "1.33"`), "Mappings: {M: {a: {b: shop}}}"), want: raised},
		{template: beside(ownCluster(`Name: !ImportValue cluster-name, Version: "1.33"`)), want: raised},
		{template: beside(ownCluster("Name: shop, Version: " + dynamic("/platform/next"))), want: raised},
		{template: beside(ownCluster("Name: shop, Version: !Ref P"), typed("/platform/next")), want: raised},
		{template: beside(ownCluster("Name: shop, Version: !Ref P"), typed("/platform/running"))},
		{template: beside(ownCluster("Name: shop, Version: " + dynamic("/platform/none"))), want: unchecked, says: "{{resolve:ssm:/platform/none}}"},
		{template: beside(ownCluster("Name: shop, Version: !GetAtt Lookup.Minor") + ", Lookup: {Type: Custom::Lookup}"), want: unchecked, says: "!GetAtt Lookup.Minor"},
		{template: beside(`Cluster: {Type: AWS::EKS::Cluster, Condition: Maybe, Properties: {Name: shop, Version: "1.33"}}`, open, maybe), want: unchecked, says: "!Ref Open"},
		{template: beside(`Cluster: {Type: AWS::EKS::Cluster, Condition: Never, Properties: {Name: shop, Version: "1.33"}}`, "Conditions: {Never: !Equals [a, b]}")},
		{template: beside(`Cluster: {Type: AWSQS::EKS::Cluster, Properties: {Name: shop, Version: "1.33"}}`), want: raised},
		{template: beside(`Cluster: {Type: Custom::AWSCDK-EKS-Cluster, Properties: {Config: {name: shop, version: "1.33"}}}`), want: raised},
		{template: beside(`Cluster: {Type: Custom::EksCluster, Properties: {ClusterName: shop, Release: "1.33"}}`), want: "not-checked StackTemplate resource Cluster"},

		{template: beside(group(`Version: "1.33"`)), want: "blocker StackChangesVersion resource Group"},
		{template: beside(group(`NodegroupName: new, Version: "1.33"`))},
		{template: beside(group("NodegroupName: workers, ReleaseVersion: 1.33.10-20260120")), want: "blocker StackChangesVersion resource Group"},
		{template: beside(group("NodegroupName: workers, ReleaseVersion: 1.32.10-20260120"))},
		{template: beside(group("AmiType: BOTTLEROCKET_x86_64, ReleaseVersion: 1.53.0-abcd")), want: "not-checked StackChangesVersion resource Group"},
		{
			template: beside(`"Fn::ForEach::Groups": [N, [workers, new], {"Group${N}": {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: shop, NodegroupName: !Ref N, Version: "1.33"}}}]`,
				"Transform: AWS::LanguageExtensions"),
			want: "blocker StackChangesVersion resource Groupworkers",
		},
		{
			template: beside("CNI: {Type: AWS::EKS::Addon, Properties: {ClusterName: shop, AddonName: vpc-cni, AddonVersion: v1.19.5-eksbuild.1}}"),
			want:     "blocker StackChangesVersion resource CNI", says: "remove AddonVersion",
		},
		{
			template: beside("CNI: {Type: AWS::EKS::Addon, Properties: {ClusterName: shop, AddonName: vpc-cni, AddonVersion: v1.18.3-eksbuild.2}}"),
			want:     "blocker AddonVersion add-on vpc-cni", says: "remove AddonVersion",
		},

		{template: beside(rollingGroup("Pool", "shop", dynamic(optimizedAMI("1.33")))), want: "blocker StackRollsGroup resource Pool"},
		{template: beside(rollingGroup("Other", "shop", "!Ref P"), typed(optimizedAMI("1.33"))), want: "blocker StackRollsGroup resource Other"},
		{template: beside(rollingGroup("Other", "shop", dynamic(optimizedAMI("1.32")))), says: "UpdatePolicy AutoScalingRollingUpdate"},
		{template: beside(rollingGroup("Other", "sandbox", dynamic(optimizedAMI("1.33"))))},
		{template: beside(rollingGroup("Pool", "shop", "!Ref Open"), open), want: "not-checked StackRevertsImage resource Pool", says: "!Ref Open"},
		{template: beside(rollingGroup("Other", "shop", dynamic(optimizedAMI("1.31")))), want: "not-checked StackRevertsImage resource Other", says: "for 1.31"},

		{template: beside(`Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: "https://b.s3.amazonaws.com/c.yaml"}}`), want: "not-checked StackTemplate nested stack Child", says: "https://b.s3.amazonaws.com/c.yaml"},
		{template: beside("Queue: {Type: AWS::SQS::Queue}", "Transform: [AWS::Serverless-2016-10-31, Rewrite]"), want: "not-checked StackTemplate the template", says: "Transform Rewrite"},
	} {
		a.expectPlan(t, "-f "+save(t, c.template), c.want, c.says)
	}
}

func TestFlagsStandInForWhatATemplateLeavesOpen(t *testing.T) {
	a := start(t, undeployed)
	const text = `Parameters: {Minor: {Type: String}, Relay: {Type: String}}
Resources:
  Cluster: {Type: AWS::EKS::Cluster, Properties: {%s Version: !Ref Minor}}
  Sandbox: {Type: AWS::EKS::Cluster, Properties: {Version: "1.35"}}
  Upgrade: {Type: Community::EKS::Upgrade, Properties: {ClusterName: !Ref Cluster, Version: !Ref Minor, Nodes: {Exclude: [!Ref Relay]}}}`
	for _, name := range []string{"", "Name: from-a-default,"} {
		a.expectPlan(t, "-c shop --version 1.33 -f "+save(t, fmt.Sprintf(text, name)),
			"blocker StackChangesVersion resource Cluster, not-checked StackTemplate resource Upgrade", "Nodes.Exclude[0]: !Ref Relay")
	}
	file := " -f " + save(t, fmt.Sprintf(text, ""))
	contains(t, a.run(2, "plan --version 1.33"+file).Stderr, "ClusterName: !Ref Cluster")
	// Without the exclusion, apply would roll the group that it protects.
	contains(t, a.run(2, "apply -y -c shop --version 1.33"+file).Stderr, "Nodes.Exclude[0]: !Ref Relay")
}

func TestNestedStacksAndGitSyncFiles(t *testing.T) {
	a := start(t, undeployed)
	parent := func(url string) string {
		return `Parameters: {Minor: {Type: String, Default: "1.32"}}
Resources:
  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: "` + url + `", Parameters: {Minor: !Ref Minor}}}
  Upgrade: {Type: Community::EKS::Upgrade, Properties: {ClusterName: !GetAtt Child.Outputs.Name, Version: !Ref Minor}}`
	}
	root := saveFiles(t, map[string]string{
		"templates/local.yaml":    parent("./eks/child.yaml"),
		"templates/uploaded.yaml": parent("https://b.s3.amazonaws.com/v1/eks/child.yaml"),
		"templates/renamed.yaml":  parent("https://b.s3.amazonaws.com/0a1b2c.template"),
		"templates/eks/child.yaml": `{Parameters: {Minor: {Type: String}}, Outputs: {Name: {Value: !Ref Cluster}},
  Resources: {` + ownCluster("Name: shop, Version: !Ref Minor") + "}}",
		"deployments/live.yaml": "template-file-path: ./templates/local.yaml\nparameters:\n  Minor: 1.33\ntags: {team: shop}\n",
	})
	const raised = "blocker StackChangesVersion resource Child/Cluster"
	for args, want := range map[string]string{
		"-f ROOT/templates/local.yaml":                                                              "",
		"-f ROOT/templates/local.yaml -p Minor=1.33":                                                raised,
		"-f ROOT/templates/uploaded.yaml -p Minor=1.33":                                             raised + ", not-checked StackTemplate nested stack Child",
		"-f ROOT/templates/renamed.yaml -p Minor=1.33 --nested Child=ROOT/templates/eks/child.yaml": raised,
		"-f ROOT/templates/local.yaml --parameters ROOT/deployments/live.yaml":                      raised,
		"-f ROOT/deployments/live.yaml":                                                             raised,
		"--parameters ROOT/deployments/live.yaml":                                                   raised,
	} {
		a.expectPlan(t, strings.ReplaceAll(args, "ROOT", root), want)
	}
	contains(t, a.run(2, "plan -f "+root+"/templates/local.yaml --nested Kid="+root+"/templates/eks/child.yaml").Stderr, "--nested", `"Kid"`)
}

func TestWhatPlacesTheResourceIsKnownOrNamed(t *testing.T) {
	a := start(t, "cluster: {version: 1.32}")
	const template = `{Parameters: {Open: {Type: String}}, Conditions: {Maybe: !Equals [!Ref Open, a]}, Resources: {
Upgrade: {Type: Community::EKS::Upgrade, %s Properties: {ClusterName: shop, Version: "1.33", %s}}}}`
	for _, open := range [][2]string{{"Condition: Maybe,", ""}, {"", "Continues: !Ref Open"}} {
		lines, text := verdict(t, a.run(3, "plan --strict -o json -f "+save(t, fmt.Sprintf(template, open[0], open[1]))))
		contains(t, lines, "not-checked StackTemplate resource Upgrade")
		contains(t, text, "!Ref Open")
	}
	contains(t, a.run(2, "plan -f "+save(t, fmt.Sprintf(template, "", "Scope: !Ref Open"))).Stderr, "Scope: !Ref Open")
}

func TestAParameterWithoutAKeyIsNamed(t *testing.T) {
	a := start(t, "cluster: {version: 1.32}")
	plan := "plan -f " + save(t, beside("")) + " --parameters "
	for _, entry := range []string{`{"ParameterValue": "a"}`, `{"ParameterKey": null}`, `{"ParameterKey": ""}`} {
		contains(t, a.run(2, plan+save(t, "["+entry+"]")).Stderr, "entry 1", "ParameterKey")
	}
}

func TestNoEchoValuesAreNotShown(t *testing.T) {
	a := start(t, "cluster: {version: 1.32}")
	file := save(t, beside(`Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: !Sub "https://b.s3.amazonaws.com/c.yaml?sig=${Token}"}}, `+
		ownCluster(`Name: shop, Version: !ImportValue {"Fn::Sub": "minor-${Token}"}`), "Parameters: {Token: {Type: String, NoEcho: true}}"))
	r := a.run(0, "plan -p Token=hunter2 -f "+file)
	masked := strings.Contains(r.Stdout, "sig=****") && strings.Contains(r.Stdout, "minor-****")
	if !masked || strings.Contains(r.Stdout+r.Stderr, "hunter2") {
		t.Errorf("the value is not masked:\n%s", r.Stdout)
	}
}

func TestStrictFailsOnWhatWasNotChecked(t *testing.T) {
	a := start(t, "cluster: {version: 1.32}")
	const plan = "plan -f "
	known := save(t, beside(ownCluster(`Name: shop, Version: "1.32"`)))
	unknown := save(t, beside(ownCluster("Name: shop, Version: !ImportValue minor")))
	a.run(0, plan+known+" --strict")
	a.run(0, plan+unknown)
	contains(t, a.run(3, plan+unknown+" --strict").Stderr, "--strict")
	a.run(0, plan+unknown+" --strict --waive StackChangesVersion")
}

func TestManyWrongPropertiesGiveAShortError(t *testing.T) {
	a := start(t, "cluster: {version: 1.32}")
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "k%d: 1\n", i)
	}
	message := a.run(2, "plan -c shop --version 1.33 -f "+save(t, text.String())).Stderr
	if contains(t, message, "4980 more"); len(message) > 10_000 {
		t.Errorf("the error has %d bytes", len(message))
	}
}
