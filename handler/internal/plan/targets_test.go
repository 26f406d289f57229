package plan_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func properties(t *testing.T, text string) spec.Properties {
	t.Helper()
	var doc spec.Document
	if err := json.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	p, err := spec.Parse(doc.With("ClusterName", "shop"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// These are the targets of a run from 1.32 to 1.34 that stopped on 1.33.
func stoppedHalfWay() plan.Targets {
	return plan.Targets{
		Version: 34,
		Addons:  map[string]*plan.AddonTarget{"done@1.33": {Done: true}, "dns@1.33": {}, "dns@1.34": {}},
		Groups:  map[string]*plan.ManagedTarget{"apps@1.33": {}, "apps@1.34": {}},
		Scaling: map[string]*plan.ScalingTarget{"web@1.34": {}},
	}
}

func keys(t plan.Targets) string {
	return strings.Join(slices.Concat(slices.Sorted(maps.Keys(t.Addons)), slices.Sorted(maps.Keys(t.Groups)), slices.Sorted(maps.Keys(t.Scaling))), " ")
}

func TestHowLongATargetLasts(t *testing.T) {
	for next, want := range map[string]string{
		`{"Version": "1.34"}`:                     "dns@1.33 dns@1.34 done@1.33 apps@1.33 apps@1.34 web@1.34",
		`{"Version": "1.34", "NodeRefresh": "x"}`: "dns@1.33 dns@1.34 done@1.33",
		`{"Version": "1.33"}`:                     "dns@1.33 apps@1.33",
		`{"Version": "1.35"}`:                     "dns@1.33 apps@1.33",
	} {
		before := stoppedHalfWay()
		if got := keys(before.For(properties(t, next), 33)); got != want {
			t.Errorf("%s keeps %q, want %q", next, got, want)
		}
		if keys(before) != keys(stoppedHalfWay()) {
			t.Errorf("%s changed the targets that it was given", next)
		}
	}
}

func TestAValueThatComesBackAsksForNewWork(t *testing.T) {
	refreshed := properties(t, `{"Version": "1.34", "NodeRefresh": "x", "Addons": {"Version": "Latest"}}`)
	plain := properties(t, `{"Version": "1.34", "Addons": {"Version": "Keep"}}`)
	targets := stoppedHalfWay()
	targets.NodeRefresh = "x"

	targets.ForgetChanged(refreshed, refreshed)
	if got := keys(targets.For(refreshed, 34)); got != keys(stoppedHalfWay()) {
		t.Errorf("the same properties keep only %q", got)
	}
	targets.ForgetChanged(refreshed, plain)
	if got, want := keys(targets.For(refreshed, 34)), "dns@1.33 dns@1.34"; got != want {
		t.Errorf("it keeps %q, want the unfinished %q", got, want)
	}
}

func TestBuildReturnsItsTargetsAndChangesNoInput(t *testing.T) {
	in := plan.Input{
		Snapshot: cluster.Snapshot{
			Cluster: cluster.ControlPlane{Version: 32},
			Addons:  []addon.Addon{installed("coredns", "v1.0.0", offers{32: "v1.0.0*", 33: "v1.1.0*"})},
		},
		Properties: properties(t, `{"Version": "1.33"}`),
		Work:       spec.Work{Upgrade: true},
		Targets:    plan.Targets{}.Clone(),
	}
	chosen := plan.Build(in).Targets.Addons["coredns@1.33"]
	if chosen == nil || chosen.Version != "v1.1.0" {
		t.Errorf("it chose %+v", chosen)
	}
	if len(in.Targets.Addons) > 0 || in.Addons[0].Version != "v1.0.0" {
		t.Errorf("the input is now %+v", in)
	}
}

// These go into request tokens, and find the operations of a run that an earlier release began.
func TestTheKeysOfTargetsNeverChange(t *testing.T) {
	latest := spec.Source{LaunchTemplateVersion: "$Latest"}
	for want, got := range map[string]string{
		"1.33 (1.33.1-20260101)":                  plan.ManagedTarget{Version: 33, Release: "1.33.1-20260101"}.Key(),
		"1.33 (newest AMI)":                       plan.ManagedTarget{Version: 33}.Key(),
		"1.33 (ami-1, launch template version 4)": plan.ManagedTarget{Version: 33, ImageID: "ami-1", TemplateVersion: "4", Source: latest}.Key(),
		"1.33 (ami-1, ami-2)":                     plan.ScalingTarget{Version: 33, Images: map[string]string{"a": "ami-2", "b": "ami-1", "c": "ami-1"}}.Key(),
		"1.33 (launch template version 4)":        plan.ScalingTarget{Version: 33, TemplateVersion: "4"}.Key(),
		"1.33 (as it launches now)":               plan.ScalingTarget{Version: 33}.Key(),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
