package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

const selfManagedExample = `steps: [deploy: {template: "shipped:examples/self-managed.yaml", parameters: {InitialVersion: "1.33", KubernetesVersion: "1.33", SubnetIds: "subnet-a,subnet-b"}}]`

func TestTwoResourcesGetOnePlan(t *testing.T) {
	a := start(t, selfManagedExample)
	const upgrade = "--stack shop -p KubernetesVersion=1.34 -o json"
	for args, want := range map[string]string{
		upgrade:                              "shop shop-Group",
		upgrade + " --resource ControlPlane": "shop",
		upgrade + " --phase control-plane":   "shop",
		"--stack shop -o json":               "",
	} {
		if got := names(parse(t, a.run(0, "plan "+args)).Steps); got != want {
			t.Errorf("plan %s has the steps %q, not %q", args, got, want)
		}
	}
	// The resource that moves the control plane also makes the checks of the other.
	a.expectPlan(t, "--stack shop -p KubernetesVersion=1.34 --resource ControlPlane --exclude nothing", "blocker UnknownName Nodes.Exclude")
	// apply deploys nothing, so the stack's launch template would stay behind.
	got, _ := verdict(t, a.run(3, "apply -y "+upgrade))
	if want := "blocker NodeImage Auto Scaling group shop-Group"; got != want {
		t.Errorf("apply finds %q, not %q", got, want)
	}
}

func TestApplyRunsBothResources(t *testing.T) {
	a := start(t, "cluster: {version: 1.32, nodegroups: {web: {size: 1}}}")
	file := save(t, `Resources:
  Nodes: {Type: Community::EKS::Upgrade, DependsOn: First, Properties: {ClusterName: shop, Scope: Nodes, Version: !GetAtt First.CurrentVersion}}
  First: {Type: Community::EKS::Upgrade, Properties: {ClusterName: shop, Scope: ControlPlane, Version: "1.33"}}`)
	if got := names(started(t, a.run(0, "apply -y -o json --poll 50ms -f "+file))); got != "shop web" {
		t.Errorf("it changed %q", got)
	}
}

func TestTheOrderOfUpgradeResources(t *testing.T) {
	a := start(t, "cluster: {version: 1.32, nodegroups: {web: {}}}")
	resource := func(id, dependsOn, properties string) string {
		return fmt.Sprintf("%s: {Type: Custom::EKSUpgrade, DependsOn: [%s], Properties: {ClusterName: shop, %s}}, ", id, dependsOn, properties)
	}
	const (
		link = `Version: "1.33", Continues: true`
		bake = `, HealthGate: {BakeMinutes: 30}`
	)
	controlPlane := resource("A", "", `Scope: ControlPlane, Version: "1.33"`)
	for resources, want := range map[string]string{
		controlPlane + resource("B", "A", `Scope: Nodes, Version: "1.33"`):        "",
		controlPlane + resource("B", "", `Scope: Nodes, Version: "1.33"`):         "blocker KubeletSkew resource B",
		controlPlane + resource("B", "A", `Scope: Nodes, Version: "1.34"`):        "blocker KubeletSkew resource B",
		controlPlane + resource("B", "A", "Scope: Nodes, "+link):                  "blocker LastLink resource B",
		resource("A", "", link) + resource("B", "A", link):                        "blocker LastLink resource B",
		resource("A", "", `Version: "1.33"`+bake):                                 "blocker Timeout the upgrade with Scope All",
		resource("A", "", link+bake) + resource("B", "A", `Version: "1.33"`+bake): "",
	} {
		a.expectPlan(t, "-f "+save(t, "Resources: {"+resources+"}"), want)
	}
	a.expectPlan(t, "-c shop --version 1.33 --set TimeoutMinutes=15", "", "22 minutes", "TimeoutMinutes", "15")
}

// deployedWithImages is a stack whose launch templates still name what its groups were created with.
const deployedWithImages = `{
Parameters: {Minor: {Type: String, Default: "1.32"}, Image: {Type: String, Default: ami-00000032},
  Custom: {Type: String, Default: one}, Plain: {Type: String, Default: one}, Mode: {Type: String, Default: API_AND_CONFIG_MAP}},
Resources: {
  Cluster: {Type: AWS::EKS::Cluster, Properties: {Name: shop, Version: "1.32", AccessConfig: {AuthenticationMode: !Ref Mode}}},
  CustomLaunch: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: !Ref Image, UserData: !Sub "${Custom} ${Cluster.Endpoint}"}}},
  CustomGroup: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: !Ref Cluster, NodegroupName: custom,
    LaunchTemplate: {Id: !Ref CustomLaunch, Version: !GetAtt CustomLaunch.LatestVersionNumber}}},
  PlainLaunch: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {UserData: !Ref Plain}}},
  PlainGroup: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: !Ref Cluster, Version: "1.32",
    LaunchTemplate: {Id: !Ref PlainLaunch, Version: !GetAtt PlainLaunch.LatestVersionNumber}}},
  Upgrade: {Type: Community::EKS::Upgrade, DependsOn: [CustomGroup, PlainGroup], Properties: {ClusterName: !Ref Cluster, Version: !Ref Minor,
    Nodes: {Groups: [{Name: custom, ImageParameter: "/images/{version}/id"}]}}}}}`

func withImages(laterSteps string) string {
	return `images: {ami-00000032: 1.32, ami-00000033: 1.33, ami-0000aaaa: 1.33}
parameters: {/images/1.32/id: ami-00000032, /images/1.33/id: ami-00000033}
steps: [{deploy: {patch: ` + strings.ReplaceAll(deployedWithImages, "\n", " ") + `}}, ` + laterSteps + "]"
}

func TestEditsThatGoWithAnUpgrade(t *testing.T) {
	a := start(t, withImages(""))
	for args, want := range map[string]string{
		"-p Minor=1.33":                       "",
		"-p Minor=1.33 -p Custom=two":         "",
		"-p Minor=1.33 -p Plain=two":          "blocker StackChangesVersion resource PlainGroup",
		"-p Minor=1.33 -p Mode=API":           "blocker StackChangesVersion resource Cluster",
		"-p Minor=1.33 -p Image=ami-00000033": "blocker KubeletSkew resource CustomGroup",
		"-p Minor=1.33 -p Image=ami-0badf00d": "blocker NodeImage resource CustomGroup",
		"-p Plain=two -p Mode=API":            "",
	} {
		a.expectPlan(t, "--stack shop "+args, want)
	}
}

func TestAnEditMustNotPutAGroupBackOnAnOlderAMI(t *testing.T) {
	for name, upgrade := range map[string]string{
		"after an upgrade": `{deploy: {parameters: {Minor: "1.33"}}}`,
		"while Version is held": `{deploy: {parameters: {Minor: "1.33"}, patch: {Resources: {App: {Type: AWS::SNS::Topic, DependsOn: Upgrade}}}},
  fails: [App], expect: {stack: UPDATE_ROLLBACK_COMPLETE}}`,
	} {
		t.Run(name, func(t *testing.T) {
			a := start(t, withImages(upgrade))
			a.expectPlan(t, "--stack shop", "")
			a.expectPlan(t, "--stack shop -p Custom=two", "blocker StackRevertsImage resource CustomGroup", "for 1.32", "ImageId to ami-00000033")
			a.expectPlan(t, "--stack shop -p Custom=two -p Image=ami-00000033", "")
			a.expectPlan(t, "--stack shop -p Image=ami-0000aaaa", "not-checked StackRevertsImage resource CustomGroup")
			a.expectPlan(t, "--stack shop -p Plain=two", "blocker StackRevertsImage resource PlainGroup", "Version and ReleaseVersion")
		})
	}
}

func TestPlanSaysWhenADeployWouldNotUpgrade(t *testing.T) {
	a := start(t, "cluster: {version: 1.32}\nsteps: [upgrade: {Version: '1.33'}]")
	a.run(0, "apply -y --poll 50ms -c shop --version 1.32 --downgrade")
	const fix = "Version 1.32"
	a.expectPlan(t, "--stack shop", "", fix, "1.33")
	if _, text := verdict(t, a.run(0, "plan -o json --stack shop --version 1.34")); strings.Contains(text, fix) {
		t.Errorf("a raised Version is warned of:\n%s", text)
	}
}

func TestAGroupsOwnVersion(t *testing.T) {
	const template = `{Parameters: {Minor: {Type: String, Default: "1.32"}, Release: {Type: String, Default: 1.32.9-20260113}, Size: {Type: Number, Default: 2}}, Resources: {
Group: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: shop, NodegroupName: web, ReleaseVersion: !Ref Release, ScalingConfig: {DesiredSize: !Ref Size}}},
Upgrade: {Type: Community::EKS::Upgrade, DependsOn: Group, Properties: {ClusterName: shop, Version: !Ref Minor}}}}`
	a := start(t, "{cluster: {version: 1.32}, steps: [deploy: {patch: "+template+"}]}")
	a.expectPlan(t, "--stack shop -p Release=1.32.10-20260120", "", "1.32.10-20260120", "rollback")
	a.expectPlan(t, "--stack shop -p Release=1.32.10-20260120 -p Minor=1.33", "blocker StackChangesVersion resource Group")
	a.expectPlan(t, "--stack shop -p Size=3 -p Minor=1.33", "", "CloudFormation", "ReleaseVersion 1.32.9-20260113")
}
