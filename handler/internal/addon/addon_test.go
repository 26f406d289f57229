package addon_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// catalog takes the versions for 1.32, 1.33 and so on. A star marks the default.
func catalog(name string, minors ...string) addon.Catalog {
	c := addon.Catalog{}
	for i, versions := range minors {
		for text := range strings.FieldsSeq(versions) {
			version, isDefault := strings.CutSuffix(text, "*")
			c.Add(name, minor.Version(32+i), addon.Version(version), isDefault)
		}
	}
	return c
}

func driver(installed addon.Version, minors ...string) addon.Addon {
	return addon.Addon{Name: "driver", Version: installed, Catalog: catalog("driver", minors...)}
}

func TestVersionsAreOrderedByTheirNumbers(t *testing.T) {
	want := []addon.Version{"", "v1.9.0-eksbuild.2", "v1.9.0-eksbuild.10", "v1.10.0", "v1.10.0-eksbuild.1", "v2.0.0-minimal-eksbuild.1"}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, addon.Version.Compare)
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	for v, want := range map[addon.Version][2]int{"v1.19.2-eksbuild.10": {1, 19}, "v3": {3, 0}, "latest": {}} {
		if got := [2]int{v.Major(), v.Minor()}; got != want {
			t.Errorf("%s has the major and minor %v", v, got)
		}
	}
}

func TestCompatibleMeansDefaultForTheFourCoreAddons(t *testing.T) {
	rules := spec.Addons{Version: spec.Compatible}
	for name, want := range map[string]spec.AddonRule{
		"vpc-cni": spec.Default, "kube-proxy": spec.Default, "coredns": spec.Default, "eks-pod-identity-agent": spec.Default, "adot": spec.Compatible,
	} {
		if got := (addon.Addon{Name: name}).Rule(rules); got != want {
			t.Errorf("%s follows %s", name, got)
		}
	}
	rules.Overrides = []spec.AddonOverride{{Name: "coredns", Version: spec.Keep}}
	if got := (addon.Addon{Name: "coredns"}).Rule(rules); got != spec.Keep {
		t.Errorf("with an override, coredns follows %s", got)
	}
}

func TestEachRuleChoosesItsVersionForTheNextMinor(t *testing.T) {
	const on32, on33 = "v1.0 v1.2 v2.0", "v2.1 v1.1 v1.2 v2.0* v1.3"
	for name, c := range map[string]struct {
		installed addon.Addon
		rule      spec.AddonRule
		want      addon.Version
	}{
		"Compatible stays if it can":                   {driver("v1.3", on32, on33), spec.Compatible, "v1.3"},
		"Compatible prefers one for both minors":       {driver("v1.0", on32, on33), spec.Compatible, "v1.2"},
		"Compatible does not leave its major for that": {driver("v1.0", "v1.0 v2.0", on33), spec.Compatible, "v1.1"},
		"Compatible leaves its major when it must":     {driver("v1.4", on32, on33), spec.Compatible, "v2.0"},
		"Default":                 {driver("v1.0", on32, on33), spec.Default, "v2.0"},
		"Default never goes back": {driver("v2.1", on32, on33), spec.Default, "v2.1"},
		"Default takes the next above an unlisted one": {driver("v2.0.1", on32, on33), spec.Default, "v2.1"},
		"Latest": {driver("v1.0", on32, on33), spec.Latest, "v2.1"},
		"a pin above the default takes the default":     {driver("v1.0", on32, on33), "v3.0", "v2.0"},
		"a pin below the default is the upper limit":    {driver("v1.0", on32, on33), "v1.2", "v1.2"},
		"a pin below the installed one is no downgrade": {driver("v1.3", on32, on33), "v1.1", "v1.3"},
		"every version is older":                        {driver("v3.0", on32, on33), spec.Latest, ""},
		"EKS lists none":                                {driver("v1.0", on32), spec.Default, ""},
	} {
		got, found := c.installed.Choose(c.rule, 33)
		if got != c.want || found != (c.want != "") {
			t.Errorf("%s: got %q, %t; want %q", name, got, found, c.want)
		}
	}
}

func TestBeforeADowngradeAnAddonGoesToAVersionForBothMinors(t *testing.T) {
	const on33 = "v1.1 v1.2 v2.1 v2.2 v2.3"
	for name, c := range map[string]struct {
		installed addon.Addon
		rule      spec.AddonRule
		want      addon.Version
	}{
		"the default":                       {driver("v2.3", "v1.1* v1.2 v2.1", on33), spec.Default, "v1.1"},
		"the default is for one minor only": {driver("v2.3", "v1.0* v1.2 v2.1", on33), spec.Default, "v2.1"},
		"Compatible takes the nearest":      {driver("v2.3", "v1.1* v1.2 v2.1", on33), spec.Compatible, "v2.1"},
		"Compatible stays in its major":     {driver("v2.1", "v1.2 v2.2", on33), spec.Compatible, "v2.2"},
		"Latest has no older one":           {driver("v1.1", "v2.2", on33), spec.Latest, ""},
		"none is for both":                  {driver("v2.3", "v1.0*", on33), spec.Compatible, ""},
	} {
		got, found := c.installed.Retreat(c.rule, 32)
		if got != c.want || found != (c.want != "") {
			t.Errorf("%s: got %q, %t; want %q", name, got, found, c.want)
		}
	}
}

func TestABridgeIsCompatibleWithBothMinors(t *testing.T) {
	c := catalog("driver", "v1.0 v1.1 v1.2 v1.3", "v1.1 v1.2 v1.3 v1.4")
	for _, row := range []struct{ installed, goal, want addon.Version }{
		{"v1.0", "v1.4", "v1.3"},
		{"v1.0", "v1.2", "v1.2"},
		{"v1.1", "v1.4", ""},
		{"v1.3.1", "v1.4", ""},
	} {
		got, found := c.Bridge(row.installed, row.goal, 33)
		if got != row.want || found != (row.want != "") {
			t.Errorf("%+v: got %q, %t", row, got, found)
		}
	}
}

func TestOnlyTheVPCCNIMovesOneMinorAtATime(t *testing.T) {
	versions := catalog(addon.VPCCNI, "v1.17.0 v1.18.0 v1.18.6 v1.19.0 v1.19.2 v1.20.0 v1.20.1")
	for _, c := range []struct {
		name     string
		from, to addon.Version
		route    string
		skips    bool
	}{
		{addon.VPCCNI, "v1.17.0", "v1.20.0", "[v1.18.6 v1.19.2 v1.20.0]", true},
		{addon.VPCCNI, "v1.20.1", "v1.17.0", "[v1.19.2 v1.18.6 v1.17.0]", true},
		{addon.VPCCNI, "v1.18.0", "v1.19.0", "[v1.19.0]", false},
		{"driver", "v1.17.0", "v1.20.0", "[v1.20.0]", false},
	} {
		a := addon.Addon{Name: c.name, Catalog: versions}
		if got := fmt.Sprint(a.Route(c.from, c.to, 32)); got != c.route || a.Skips(c.from, c.to) != c.skips {
			t.Errorf("%+v: the route is %s, and Skips is %t", c, got, a.Skips(c.from, c.to))
		}
	}
}

func TestKubeProxyIsNeverNewerThanTheControlPlane(t *testing.T) {
	offer := catalog(addon.KubeProxy, "v1.31.0 v1.32.0* v1.33.0*")[32]
	if got := fmt.Sprint(offer); got != "{[v1.31.0 v1.32.0] v1.32.0}" {
		t.Errorf("1.32 has %s", got)
	}
}

func TestAnUnlistedBuildIsCompatibleWhereItsMinorIs(t *testing.T) {
	listed := catalog("coredns", "v1.11.1 v1.11.4", "v1.12.0")
	with := listed.With("coredns", "v1.11.3")
	if got := fmt.Sprint(with[32].Versions, with[33].Versions); got != "[v1.11.1 v1.11.3 v1.11.4] [v1.12.0]" {
		t.Errorf("the copy has %s", got)
	}
	if got := fmt.Sprint(listed[32].Versions); got != "[v1.11.1 v1.11.4]" {
		t.Errorf("the original has %s", got)
	}
}

func TestAnAddonIsIncompatibleOnlyIfEKSListsOtherVersions(t *testing.T) {
	a := driver("v1.0", "v1.0", "v2.0")
	for kubernetes, want := range map[minor.Version]bool{32: false, 33: true, 34: false} {
		if a.Incompatible(kubernetes) != want {
			t.Errorf("on %s, Incompatible is %t", kubernetes, !want)
		}
	}
}

func TestWhichStatusesLeaveTheVersionInDoubt(t *testing.T) {
	for status, want := range map[types.AddonStatus]struct{ busy, unfinished bool }{
		types.AddonStatusActive:       {},
		types.AddonStatusDegraded:     {},
		types.AddonStatusCreating:     {busy: true, unfinished: true},
		types.AddonStatusUpdating:     {busy: true, unfinished: true},
		types.AddonStatusUpdateFailed: {unfinished: true},
		addon.RollingOut:              {unfinished: true},
	} {
		a := addon.Addon{Status: status}
		if a.Busy() != want.busy || a.Unfinished() != want.unfinished {
			t.Errorf("%s: busy %t, unfinished %t", status, a.Busy(), a.Unfinished())
		}
	}
}
