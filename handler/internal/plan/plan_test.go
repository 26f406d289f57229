package plan_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// offers are an add-on's versions by Kubernetes minor. A star marks the default.
type offers map[minor.Version]string

func installed(name, version string, offered offers) addon.Addon {
	a := addon.Addon{Name: name, Version: addon.Version(version), Status: "ACTIVE", Catalog: addon.Catalog{}}
	for kubernetes, list := range offered {
		for v := range strings.FieldsSeq(list) {
			a.Catalog.Add(name, kubernetes, addon.Version(strings.TrimSuffix(v, "*")), strings.HasSuffix(v, "*"))
		}
	}
	return a
}

func group(name string, version minor.Version) cluster.ManagedGroup {
	return cluster.ManagedGroup{Name: name, Version: version, Status: "ACTIVE", Release: "old"}
}

type planCase struct {
	live, goal, levelAt minor.Version
	work                spec.Work
	rule                spec.AddonRule
	exclude             []string
	gate                spec.HealthGate
	addons              []addon.Addon
	groups              []cluster.ManagedGroup
	recorded            map[string]*plan.AddonTarget
	want                []string // A line for each stage, then the code of each finding.
}

func (c planCase) build() []string {
	in := plan.Input{
		Snapshot: cluster.Snapshot{Cluster: cluster.ControlPlane{Name: "cp", Version: c.live, Status: "ACTIVE"}, Addons: c.addons, Groups: c.groups},
		Properties: spec.Properties{
			Identifier: spec.Identifier{Scope: spec.ScopeAll}, Version: c.goal,
			Addons: spec.Addons{Version: cmp.Or(c.rule, spec.Default)}, Nodes: spec.Nodes{Exclude: c.exclude}, HealthGate: c.gate,
		},
		Work: c.work, Targets: plan.Targets{Version: c.goal, Addons: c.recorded}, LevelAt: c.levelAt,
	}
	in.Work.Upgrade = c.goal > c.live
	in.Targets = in.Targets.For(in.Properties, in.Cluster.Version)
	for _, roll := range plan.Rolls(in) {
		in.Targets.Groups[plan.Key(roll.Name, roll.To)] = &plan.ManagedTarget{Version: roll.To, Release: "r"}
	}

	p := plan.Build(in)
	var lines []string
	for _, stage := range p.Stages {
		var steps []string
		for _, step := range stage.Steps {
			steps = append(steps, fmt.Sprint(step.Name, " ", strings.TrimSuffix(step.To, " (r)")))
		}
		lines = append(lines, strings.Join(steps, ", "))
	}
	for _, finding := range p.Findings {
		lines = append(lines, string(finding.Code))
	}
	return lines
}

func TestPlans(t *testing.T) {
	dns := func(version string) []addon.Addon {
		return []addon.Addon{installed("dns", version, offers{
			31: "v1.1.0* v1.2.0",
			32: "v1.1.0 v1.2.0* v1.3.0-eksbuild.2 v1.3.0-eksbuild.10",
			33: "v1.3.0-eksbuild.2 v1.3.0-eksbuild.10* v1.4.0",
		})}
	}
	named := spec.Work{OtherAddons: true}
	beside := []addon.Addon{
		installed("logs", "v2.0.0", offers{31: "v2.0.0*", 32: "v2.0.0 v2.1.0*", 33: "v2.1.0*"}),
		installed("mesh", "v3.0.0", offers{31: "v3.0.0*", 32: "v3.0.0* v3.1.0", 33: "v3.1.0*"}),
	}

	for name, c := range map[string]planCase{
		"nodes roll once, at the end": {
			live: 31, goal: 34, groups: []cluster.ManagedGroup{group("a", 31), group("b", 31)},
			want: []string{"cp 1.32", "cp 1.33", "cp 1.34", "a 1.34, b 1.34"},
		},
		"nodes roll on the way when the skew policy demands it": {
			live: 31, goal: 34, groups: []cluster.ManagedGroup{group("a", 29), group("b", 31)},
			want: []string{"cp 1.32", "a 1.32", "cp 1.33", "cp 1.34", "a 1.34, b 1.34"},
		},
		"nodes level first after EKS refused the hop": {
			live: 32, goal: 33, levelAt: 32, groups: []cluster.ManagedGroup{group("a", 31), group("b", 32)},
			want: []string{"a 1.32", "cp 1.33", "a 1.33, b 1.33"},
		},
		"an excluded group stays": {
			live: 31, goal: 32, exclude: []string{"a"}, groups: []cluster.ManagedGroup{group("a", 29)},
			want: []string{"cp 1.32"},
		},
		"an excluded group limits the control plane": {
			live: 31, goal: 32, exclude: []string{"a"}, groups: []cluster.ManagedGroup{group("a", 28)},
			want: []string{"cp 1.32", "KubeletSkew"},
		},
		"an add-on that would not survive a hop moves first": {
			live: 31, goal: 33, addons: dns("v1.1.0"),
			want: []string{"cp 1.32", "dns v1.2.0", "dns v1.3.0-eksbuild.10", "cp 1.33"},
		},
		"one that moves first does so beside those that follow the hop before": {
			live: 31, goal: 33, addons: beside, want: []string{"cp 1.32", "logs v2.1.0, mesh v3.1.0", "cp 1.33"},
		},
		"a health gate keeps those apart": {
			live: 31, goal: 33, addons: beside, gate: spec.HealthGate{BakeMinutes: 5}, want: []string{"cp 1.32", "logs v2.1.0", "mesh v3.1.0", "cp 1.33"},
		},
		"an older default is no downgrade": {live: 31, goal: 32, addons: dns("v1.3.0-eksbuild.2"), want: []string{"cp 1.32"}},
		"latest goes by number": {
			live: 31, goal: 32, rule: spec.Latest, addons: dns("v1.1.0"),
			want: []string{"cp 1.32", "dns v1.3.0-eksbuild.10"},
		},
		"a pin is never passed on the way": {
			live: 31, goal: 33, rule: "v1.3.0-eksbuild.2", addons: dns("v1.1.0"),
			want: []string{"cp 1.32", "dns v1.2.0", "dns v1.3.0-eksbuild.2", "cp 1.33"},
		},
		"a pin that does not fit":       {live: 32, goal: 33, rule: "v1.2.0", addons: dns("v1.2.0"), want: []string{"cp 1.33", "AddonVersion"}},
		"an old pin downgrades nothing": {live: 31, goal: 32, rule: "v1.1.0", addons: dns("v1.2.0"), want: []string{"cp 1.32"}},
		"a new pin may downgrade":       {live: 32, goal: 32, rule: "v1.1.0", work: named, addons: dns("v1.2.0"), want: []string{"dns v1.1.0"}},
		"keep":                          {live: 32, goal: 33, rule: spec.Keep, addons: dns("v1.1.0"), want: []string{"cp 1.33"}},
		"no version for a hop":          {live: 33, goal: 35, addons: dns("v1.4.0"), want: []string{"cp 1.34", "cp 1.35", "AddonVersion"}},
		"catching up leaves what fits":  {live: 32, goal: 32, work: spec.Work{CatchUp: true}, addons: dns("v1.1.0")},
		"catching up moves what is not compatible": {
			live: 33, goal: 33, work: spec.Work{CatchUp: true}, addons: dns("v1.1.0"), groups: []cluster.ManagedGroup{group("a", 32), group("b", 33)},
			want: []string{"dns v1.3.0-eksbuild.10", "a 1.33"},
		},
		"catching up finishes the recorded target, not today's default": {
			live: 33, goal: 33, work: spec.Work{CatchUp: true}, addons: dns("v1.1.0"),
			recorded: map[string]*plan.AddonTarget{"dns@1.33": {Rule: spec.Default, Version: "v1.3.0-eksbuild.2"}},
			want:     []string{"dns v1.3.0-eksbuild.2"},
		},
		"a refresh moves no add-on": {
			live: 32, goal: 32, work: spec.Work{Refresh: true}, addons: dns("v1.1.0"), groups: []cluster.ManagedGroup{group("a", 32)},
			recorded: map[string]*plan.AddonTarget{"dns@1.32": {Rule: spec.Default, Version: "v1.2.0"}},
			want:     []string{"a 1.32"},
		},
		"the CNI moves a minor at a time, kube-proxy never leads, and both precede the rest": {
			live: 31, goal: 32, rule: spec.Latest,
			addons: append(dns("v1.1.0"),
				installed("kube-proxy", "v1.31.0", offers{31: "v1.31.0 v1.32.0", 32: "v1.32.0* v1.33.0"}),
				installed("vpc-cni", "v1.17.0", offers{32: "v1.17.0 v1.18.0 v1.18.5 v1.19.1 v1.20.0*"})),
			want: []string{"cp 1.32", "kube-proxy v1.32.0, vpc-cni v1.18.5, vpc-cni v1.19.1, vpc-cni v1.20.0", "dns v1.3.0-eksbuild.10"},
		},
	} {
		if diff := gocmp.Diff(c.want, c.build()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
