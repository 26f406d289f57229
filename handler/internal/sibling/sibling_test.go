package sibling_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

const upgrade = "Upgrade: {Type: Community::EKS::Upgrade, Properties: {ClusterName: prod, Version: '1.33'}}\n"

type deployed = map[string]template.DeployedResource

// input is for the cluster prod, which has the groups web and shop-Batch-X1 and the add-on dns.
func input(t *testing.T, resources string, stack deployed) sibling.Input {
	t.Helper()
	tree := fake.StackTree(t, resources, stack)
	return sibling.Input{
		Tree: tree, Self: tree.Find("Upgrade"), Cluster: "prod", Goal: 33, Groups: []string{"web", "shop-Batch-X1"}, Addons: []string{"dns"},
	}
}

// readEdit reads the operation that replaces a text in the deployed template.
func readEdit(t *testing.T, resources, old, edited string) sibling.Operation {
	t.Helper()
	stack := deployed{"Web": {PhysicalID: "prod/web"}, "Batch": {PhysicalID: "shop-Batch-X1"}, "Launch": {PhysicalID: "lt-1"}}
	in := input(t, upgrade+strings.Replace(resources, old, edited, 1), stack)
	in.History = sibling.Before{Tree: fake.StackTree(t, upgrade+resources, stack)}
	return sibling.Read(in)
}

// describe has a few words for each sibling.
func describe(o sibling.Operation) string {
	var lines []string
	add := func(kind, name string, r sibling.Resource) {
		line := strings.TrimSpace(kind + " " + name)
		if r.New {
			line += " (new)"
		}
		if r.Doubt != nil {
			line += " (doubt)"
		}
		lines = append(lines, line)
	}
	for _, c := range o.Clusters {
		add("cluster", c.Version.Value, c.Resource)
	}
	for _, g := range o.Nodegroups {
		add("group", g.Name, g.Resource)
	}
	for _, g := range o.ScalingGroups {
		add("scaling", g.Name, g.Resource)
	}
	for _, a := range o.Addons {
		add("add-on", a.Name, a.Resource)
	}
	for _, other := range o.Others {
		add("other", other.Name, other.Resource)
	}
	for _, id := range o.Elsewhere {
		lines = append(lines, "elsewhere "+id)
	}
	for _, gap := range o.Gaps {
		lines = append(lines, "gap "+gap.Object)
	}
	return strings.Join(lines, "; ")
}

func TestWhichResourcesConcernTheCluster(t *testing.T) {
	const scaling = "Batch: {Type: AWS::AutoScaling::AutoScalingGroup, Properties: {Tags: [{Key: kubernetes.io/cluster/%s}]}}"
	for _, tc := range []struct{ resources, want string }{
		{"A: {Type: AWS::EKS::Cluster, Properties: {Name: prod, Version: '1.32'}}", "cluster 1.32"},
		{"A: {Type: AWS::EKS::Cluster, Properties: {Name: test}}", "elsewhere A"},
		{"A: {Type: AWS::EKS::Cluster}", "cluster"},
		{"A: {Type: AWS::EKS::Cluster}\nB: {Type: AWS::EKS::Cluster}", "cluster (doubt); cluster (doubt)"},
		{"A: {Type: AWS::EKS::Cluster}\nB: {Type: AWS::EKS::Cluster, Properties: {Name: prod}}", "cluster; elsewhere A"},
		{"A: {Type: Custom::AWSCDK-EKS-Cluster, Properties: {Config: {name: prod, version: '1.31'}}}", "cluster 1.31"},
		{"A: {Type: Custom::MyEKSCluster, Properties: {Name: prod}}", "cluster; gap resource A"},
		{"A: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: prod, NodegroupName: web}}", "group web"},
		{"A: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: prod, NodegroupName: green}}", "group green (new)"},
		{"A: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: test, NodegroupName: web}}", "elsewhere A"},
		{"A: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: !GetAtt B.Name}}", "group (doubt)"},
		{fmt.Sprintf(scaling, "prod"), "scaling shop-Batch-X1"},
		{fmt.Sprintf(scaling, "test"), "elsewhere Batch"},
		{"A: {Type: AWS::EKS::Addon, Properties: {ClusterName: prod, AddonName: dns}}", "add-on dns"},
		{"A: {Type: AWS::EKS::Addon, Properties: {ClusterName: prod, AddonName: mesh}}", "add-on mesh (new)"},
		{"A: {Type: AWS::EKS::Addon, Properties: {ClusterName: prod, AddonName: !GetAtt B.Name, AddonVersion: v1}}", "gap resource A"},
		{"A: {Type: AWS::CloudWatch::Alarm, Properties: {AlarmName: errors}}", "other errors"},
		{"A: {Type: AWS::EKS::AccessEntry, Properties: {ClusterName: test}}", ""},
		{"A: {Type: AWS::S3::Bucket}", ""},
	} {
		if got := describe(sibling.Read(input(t, upgrade+tc.resources, nil))); got != tc.want {
			t.Errorf("%s\ngives %q, want %q", tc.resources, got, tc.want)
		}
	}
}

func TestHowFarTheOperationIs(t *testing.T) {
	since := fake.NewClock().Now()
	type progress struct{ New, Begun, Done, Skipped bool }
	for name, tc := range map[string]struct {
		status     string
		updated    time.Time
		beforeSelf bool
		want       progress
	}{
		"not reached":   {status: "UPDATE_COMPLETE", updated: since.Add(-time.Second)},
		"skipped":       {status: "UPDATE_COMPLETE", beforeSelf: true, want: progress{Done: true, Skipped: true}},
		"being updated": {status: "UPDATE_IN_PROGRESS", updated: since, want: progress{Begun: true}},
		"updated":       {status: "UPDATE_COMPLETE", updated: since, want: progress{Begun: true, Done: true}},
		"created":       {status: "CREATE_COMPLETE", updated: since, want: progress{New: true, Begun: true, Done: true}},
	} {
		resources := upgrade + "Prod: {Type: AWS::EKS::Cluster}"
		if tc.beforeSelf {
			resources = strings.Replace(resources, "{", "{DependsOn: Prod, ", 1)
		}
		in := input(t, resources, deployed{"Prod": {PhysicalID: "prod", Status: tc.status, Updated: tc.updated}})
		in.Since = since
		c := sibling.Read(in).Clusters[0]
		if got := (progress{c.New, c.Begun, c.Done, c.Skipped()}); got != tc.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

const group = "Web: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: prod, DiskSize: 20, Version: '1.32'}}"

func TestAnEditOfAGroup(t *testing.T) {
	for name, tc := range map[string]struct {
		old, edited string
		want        sibling.Setting
		replaced    bool
	}{
		"none":        {want: sibling.Setting{Value: "1.32", Previous: "1.32", Unchanged: true}},
		"raised":      {old: "1.32", edited: "1.33", want: sibling.Setting{Value: "1.33", Previous: "1.32", Changed: true}},
		"removed":     {old: ", Version: '1.32'", want: sibling.Setting{Previous: "1.32", Changed: true}},
		"from us":     {old: "'1.32'", edited: "!GetAtt Upgrade.CurrentVersion", want: sibling.Setting{Value: "1.33", Previous: "1.32", Changed: true}},
		"a new group": {old: "20", edited: "40", want: sibling.Setting{Value: "1.32", Changed: true}, replaced: true},
	} {
		g := readEdit(t, group, tc.old, tc.edited).Nodegroups[0]
		if g.Name != "web" || g.Version != tc.want || g.New != tc.replaced {
			t.Errorf("%s: got %+v", name, g)
		}
	}
}

func TestWithoutTheStackNoEditIsKnown(t *testing.T) {
	o := sibling.Read(input(t, upgrade+group, nil))
	version := o.Nodegroups[0].Version
	if !o.NoHistory || version.Changed || version.Unchanged || version.Unreadable() {
		t.Errorf("got %+v", version)
	}
}

func TestWhetherAGroupGetsAnotherLaunch(t *testing.T) {
	const (
		launchTemplate = "Launch: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: ami-1}, TagSpecifications: a}}\n"
		configuration  = "Launch: {Type: AWS::AutoScaling::LaunchConfiguration, Properties: {ImageId: ami-1}}\n"
		scaling        = "Batch: {Type: AWS::AutoScaling::AutoScalingGroup, Properties: {%s}}"
		latest         = "{LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}"
	)
	follows := launchTemplate + fmt.Sprintf(scaling, "LaunchTemplate: "+latest)
	mixed := launchTemplate + fmt.Sprintf(scaling, "MixedInstancesPolicy: {LaunchTemplate: {LaunchTemplateSpecification: "+latest+"}}")
	numbered := launchTemplate + fmt.Sprintf(scaling, "LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 7}")
	type launch struct {
		Image, Version          string
		Changed, FollowsVersion bool
	}
	for name, tc := range map[string]struct {
		resources, old, edited string
		want                   launch
	}{
		"no edit":                   {resources: follows, want: launch{Image: "ami-1"}},
		"another AMI":               {follows, "ami-1", "ami-2", launch{Image: "ami-2", Changed: true}},
		"an edit outside the data":  {follows, "TagSpecifications: a", "TagSpecifications: b", launch{Image: "ami-1"}},
		"an AMI from our version":   {follows, "ami-1", "!Sub 'ami-${Upgrade.CurrentVersion}'", launch{Image: "ami-1.33", Changed: true, FollowsVersion: true}},
		"a mixed instances policy":  {mixed, "ami-1", "ami-2", launch{Image: "ami-2", Changed: true}},
		"a number follows no edits": {numbered, "ami-1", "ami-2", launch{Version: "7"}},
		"another number":            {numbered, "7", "8", launch{Version: "8", Changed: true}},
		"a launch configuration": {
			configuration + fmt.Sprintf(scaling, "LaunchConfigurationName: !Ref Launch"), "ami-1", "ami-2", launch{Image: "ami-2", Changed: true},
		},
	} {
		l := readEdit(t, tc.resources, tc.old, tc.edited).ScalingGroups[0].Launch
		if got := (launch{l.Image.Value, l.Version.Value, l.Changed, l.FollowsVersion}); got != tc.want || l.Unchanged == l.Changed {
			t.Errorf("%s: got %+v", name, l)
		}
	}
}

func TestWhichUpdatePolicyTerminatesInstances(t *testing.T) {
	for policy, want := range map[string]string{
		"{AutoScalingRollingUpdate: {MaxBatchSize: 1}}":      "AutoScalingRollingUpdate",
		"{AutoScalingReplacingUpdate: {WillReplace: true}}":  "AutoScalingReplacingUpdate",
		"{AutoScalingReplacingUpdate: {WillReplace: false}}": "",
		"{AutoScalingScheduledAction: {}}":                   "",
	} {
		g := readEdit(t, "Batch: {Type: AWS::AutoScaling::AutoScalingGroup, UpdatePolicy: "+policy+"}", "", "").ScalingGroups[0]
		if g.Replaces != want || g.PolicyUnresolved != nil {
			t.Errorf("%s gives %q, %v", policy, g.Replaces, g.PolicyUnresolved)
		}
	}
}

func TestOnlyAnAddonWithAVersionIsPinned(t *testing.T) {
	o := sibling.Read(input(t, upgrade+`
A: {Type: AWS::EKS::Addon, Properties: {ClusterName: prod, AddonName: free}}
B: {Type: AWS::EKS::Addon, Properties: {ClusterName: prod, AddonName: pinned, AddonVersion: v1}}
C: {Type: AWS::EKS::Addon, Properties: {ClusterName: prod, AddonName: unresolved, AddonVersion: !GetAtt X.Version}}`, nil))
	if got := o.PinnedAddons(); !slices.Equal(got, []string{"pinned", "unresolved"}) {
		t.Errorf("got %q", got)
	}
}

func TestAChainHasTheLinksOfOneScopeAndVersion(t *testing.T) {
	const link = "%s: {Type: Custom::EKSUpgrade, DependsOn: [%s], Properties: {ClusterName: prod, %s}}\n"
	o := sibling.Read(input(t,
		fmt.Sprintf(link, "Upgrade", "", "Version: '1.33', Continues: true")+
			fmt.Sprintf(link, "Z2", "Upgrade", "Version: '1.33', Continues: true")+
			fmt.Sprintf(link, "A3", "Z2", "Version: '1.33', TimeoutMinutes: 10")+
			fmt.Sprintf(link, "AfterTheEnd", "A3", "Version: '1.33'")+
			fmt.Sprintf(link, "OtherVersion", "Upgrade", "Version: '1.34'")+
			fmt.Sprintf(link, "OtherScope", "Upgrade", "Version: '1.33', Scope: Nodes"), nil))
	var ids []string
	chain := sibling.Chain(o.Upgrades, o.Self)
	for _, u := range chain {
		ids = append(ids, u.ID)
	}
	if !slices.Equal(ids, []string{"Upgrade", "Z2", "A3"}) {
		t.Fatalf("got %q", ids)
	}
	if got := chain[1].Timeout(5 * time.Hour); got > time.Hour {
		t.Errorf("a custom resource may work for %s", got)
	}
	if got := chain[2].Timeout(5 * time.Hour); got != 10*time.Minute {
		t.Errorf("with TimeoutMinutes 10 it may work for %s", got)
	}
	if got := sibling.WithScope(o.Upgrades, spec.ScopeNodes); got.ID != "OtherScope" {
		t.Errorf("the resource with Scope Nodes is %s", got.ID)
	}
}

func TestARequestLeavesOutWhatIsUnresolved(t *testing.T) {
	for _, tc := range []struct {
		properties, document string
		// omitted is the path, the group, and whether it is required.
		omitted string
	}{
		{"Version: '1.33'", `{"Version":"1.33"}`, ""},
		{"Version: !GetAtt X.Y", `{}`, "Version  true"},
		{"Nodes: {Exclude: [a, !GetAtt X.Y]}", `{"Nodes":{"Exclude":["a"]}}`, "Nodes.Exclude[1]  false"},
		{"Nodes: {Groups: [{Name: a, ImageId: !GetAtt X.Y}]}", `{"Nodes":{"Groups":[{"Name":"a"}]}}`, "Nodes.Groups[0].ImageId a false"},
		{"Nodes: {BlueGreen: [{Old: a, New: !GetAtt X.Y}]}", `{"Nodes":{"BlueGreen":[]}}`, "Nodes.BlueGreen[0].New  false"},
	} {
		tree := fake.StackTree(t, "Upgrade: {Type: Community::EKS::Upgrade, Properties: {"+tc.properties+"}}", nil)
		request := sibling.NewRequest(tree.Find("Upgrade").Property())
		var omitted string
		for _, o := range request.Omitted {
			omitted += fmt.Sprintf("%s %s %t", o.Path, o.Group, o.Required())
		}
		document, err := json.Marshal(request.Document)
		if err != nil || string(document) != tc.document || omitted != tc.omitted {
			t.Errorf("%s gives %s without %q, %v", tc.properties, document, omitted, err)
		}
	}
}
