package cluster

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

func TestWouldLaunch(t *testing.T) {
	template := &Launch{Ref: Latest, TemplateVersion: TemplateVersion{Template: Template{ID: "lt-1", Version: "2"}}, Image: Image{ID: "ami-2"}}
	configuration := &Launch{Configuration: "web-2"}
	from := func(id, version, image string) Instance {
		return Instance{Template: Template{ID: id, Version: version}, Machine: Machine{ImageID: image}}
	}
	for name, test := range map[string]struct {
		launch   *Launch
		instance Instance
		want     bool
	}{
		"the same":                   {template, from("lt-1", "2", "ami-2"), true},
		"an earlier version":         {template, from("lt-1", "1", "ami-2"), false},
		"another template":           {template, from("lt-2", "2", "ami-2"), false},
		"an alias that has moved on": {template, from("lt-1", "2", "ami-1"), false},
		"an AMI that is not known":   {template, from("lt-1", "2", ""), true},
		"$Latest with the same AMI":  {template, from("lt-1", Latest, "ami-2"), true},
		"$Latest with another AMI":   {template, from("lt-1", Latest, "ami-1"), false},
		"the same configuration":     {configuration, Instance{Configuration: "web-2"}, true},
		"another configuration":      {configuration, Instance{Configuration: "web-1"}, false},
	} {
		g := ScalingGroup{Launches: []*Launch{test.launch}}
		if got := g.WouldLaunch(&test.instance); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAGroupsVersionsPreferTheKubeletToTheAMI(t *testing.T) {
	n := &Node{}
	n.Status.NodeInfo.KubeletVersion = "v1.31.7-eks-473151a"
	g := ScalingGroup{Instances: []*Instance{{}}}
	if lowest, highest := g.Versions(); lowest != 0 || highest != 0 {
		t.Errorf("with nothing known it has %s to %s", lowest, highest)
	}
	g.Instances = append(g.Instances, &Instance{Node: n, Image: Image{Version: 30}}, &Instance{Image: Image{Version: 32}})
	g.Launches = []*Launch{{Image: Image{Version: 33}}}
	if lowest, highest := g.Versions(); lowest != 31 || highest != 33 {
		t.Errorf("it has %s to %s, want 1.31 to 1.33", lowest, highest)
	}
}

func TestInstancesInStandbyDoNotServe(t *testing.T) {
	g := ScalingGroup{Instances: []*Instance{{Weight: 2, Node: &Node{}}, {Weight: 3}, {Weight: 4, Node: &Node{}, Standby: true}}}
	count, nodes := g.Serving()
	if capacity := Capacity(g.ActiveInstances()); count != 2 || len(nodes) != 1 || capacity != 5 {
		t.Errorf("%d instances, %d nodes and a capacity of %d", count, len(nodes), capacity)
	}
}

func TestOverrideType(t *testing.T) {
	spec := func(id string) *types.LaunchTemplateSpecification {
		return &types.LaunchTemplateSpecification{LaunchTemplateId: &id}
	}
	g := ScalingGroup{MixedPolicy: &types.MixedInstancesPolicy{LaunchTemplate: &types.LaunchTemplate{
		LaunchTemplateSpecification: spec("lt-x86"),
		Overrides: []types.LaunchTemplateOverrides{
			{InstanceType: new("m7g.large"), LaunchTemplateSpecification: spec("lt-arm")},
			{InstanceType: new("m7i.large")},
			{InstanceType: new("m6i.large")},
		},
	}}}
	for id, want := range map[string]string{"lt-arm": "m7g.large", "lt-x86": "m7i.large", "lt-other": ""} {
		if got, overridden := g.OverrideType(id); got != want || overridden != (want != "") {
			t.Errorf("%s gives %q, %t", id, got, overridden)
		}
	}
}
