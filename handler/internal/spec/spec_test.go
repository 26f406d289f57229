package spec_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// parse reads valid properties with more members added. A later member replaces an earlier one.
func parse(t *testing.T, members string) (spec.Properties, error) {
	t.Helper()
	doc, err := spec.Decode([]byte(`{"ClusterName": "shop", "Version": "1.33"` + strings.TrimSuffix(", "+members, ", ") + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return spec.Parse(doc)
}

func valid(t *testing.T, members string) spec.Properties {
	t.Helper()
	p, err := parse(t, members)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTwoPropertiesAreEnough(t *testing.T) {
	p := valid(t, "")
	if p.Scope != spec.ScopeAll || p.OnLowerVersion != spec.Hold || p.LowerPolicyGiven ||
		p.Addons.Version != spec.Compatible || p.Nodes.MaxParallelGroups != 1 || p.Nodes.Force || p.TimeoutMinutes != 720 {
		t.Errorf("defaults: %+v", p)
	}
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	for plain, others := range map[string][]string{
		``: {
			`"Version": "v1.33"`, `"Version": " 1.33 "`, `"Version": "1.33.2"`, `"Version": 1.33`, `"Scope": "All"`,
			`"Nodes": null`, `"Nodes": {"Force": null}`, `"Nodes": {"Exclude": []}`, `"Status": "Complete", "Message": "x"`,
		},
		`"Version": "1.30"`:             {`"Version": 1.30`},
		`"TimeoutMinutes": 10`:          {`"TimeoutMinutes": "10"`, `"TimeoutMinutes": "010"`},
		`"Nodes": {"Force": true}`:      {`"Nodes": {"Force": "true"}`, `"Nodes": {"Force": "True"}`},
		`"NodeRefresh": "20261224"`:     {`"NodeRefresh": 20261224`},
		`"Nodes": {"Exclude": ["gpu"]}`: {`"Nodes": {"Exclude": ["shop/gpu"]}`},
	} {
		for _, other := range others {
			if diff := cmp.Diff(valid(t, plain), valid(t, other), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s:\n%s", other, diff)
			}
		}
	}
}

func TestARefusalNamesThePropertyAndTheFix(t *testing.T) {
	for members, want := range map[string]string{
		`"Version": "1.3"`:                    `Version "1.3" is what YAML makes of an unquoted 1.30: quote it, as "1.30"`,
		`"Version": 1.4`:                      `quote it, as "1.40"`,
		`"Version": "latest"`:                 `Version cannot be "latest" (The Kubernetes minor`,
		`"Version": "2.33"`:                   `Version cannot be "2.33"`,
		`"Version": null`:                     `Version is required`,
		`"Version": ["1.33"]`:                 `Version must be text`,
		`"ClusterName": "arn:aws:eks:x"`:      `not its ARN`,
		`"Scope": "nodes"`:                    `Scope cannot be "nodes" (did you mean Nodes?)`,
		`"Scope": "\u001b[2J"`:                `Scope cannot be "\x1b[2J" (choose from All, ControlPlane, Nodes)`,
		`"Nodes": {"Exlude": []}`:             `"Nodes.Exlude" is not a property (did you mean Exclude?)`,
		`"Nodes": {"MaxUnavailable": 0}`:      `Nodes.MaxUnavailable cannot be "0" (How many nodes`,
		`"Nodes": {"MaxUnavailable": 101}`:    `a number from 1 to 100 or a percentage`,
		`"Nodes": {"MaxUnavailable": "101%"}`: `Nodes.MaxUnavailable cannot be "101%"`,
		`"Nodes": "all"`:                      `Nodes must be a mapping`,
		`"Nodes": {"Force": "yes"}`:           `Nodes.Force must be true or false`,
		`"Nodes": {"MaxParallelGroups": "0"}`: `Nodes.MaxParallelGroups must be from 1 to 100`,
		`"TimeoutMinutes": "1.5"`:             `TimeoutMinutes must be a whole number`,
		`"Nodes": {"Groups": [{"Name": "a", "ImageId": "ami-01234567", "LaunchTemplateVersion": 2}]}`:   `Nodes.Groups entry "a": give only one of`,
		`"Nodes": {"Groups": [{"Name": "a", "ImageId": "ami-01234567", "ReleaseVersion": "1.33.1-1"}]}`: `ReleaseVersion is for an EKS image`,
		`"Nodes": {"First": ["a", "a"]}`:                                                                  `Nodes.First names "a" twice`,
		`"Nodes": {"First": ["a"], "BlueGreen": [{"Old": "a", "New": "b"}]}`:                              `remove it from Nodes.First`,
		`"Addons": {"Overrides": [{"Name": "a"}]}`:                                                        `Addons.Overrides[0].Version is required`,
		`"Scope": "x", "TimeoutMinutes": 0`:                                                               `; TimeoutMinutes must be from 1`,
		`"Addons": {"Overrides": [{"Name": "a", "Version": "Keep"}, {"Name": "a", "Version": "Latest"}]}`: `names "a" twice`,
	} {
		_, err := parse(t, members)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", members, err, want)
		}
	}
}

func TestAWaiverIsACodeWithOrWithoutAName(t *testing.T) {
	valid(t, `"Preflight": {"Waive": ["UpgradeInsights", "BarePod", "BlockingBudget:shop/db", "Alarm:shop: high latency", "NodeImage:a"]}`)
	for entry, want := range map[string]string{
		`BlockingBudgets`:         `Preflight.Waive[0] cannot be "BlockingBudgets" (did you mean BlockingBudget?)`,
		`blockingbudget:shop/db`:  `(did you mean BlockingBudget?)`,
		`shop/db`:                 `(choose from AddonConfiguration, AddonHealth,`,
		``:                        `(choose from AddonConfiguration,`,
		` BarePod`:                `remove the spaces, as "BarePod"`,
		`BlockingBudget: shop/db`: `remove the spaces, as "BlockingBudget:shop/db"`,
		`BlockingBudget:shop/db `: `remove the spaces, as "BlockingBudget:shop/db"`,
		`BlockingBudget shop/db`:  `put a colon between the code and the name, as "BlockingBudget:shop/db"`,
		`BlockingBudget:`:         `give an object's name after the colon, or BlockingBudget alone`,
		`Alarm:a\nAlarm:b`:        `an entry of its own`,
		`UpgradeInsights:skew`:    `give UpgradeInsights without a name`,
	} {
		_, err := parse(t, `"Preflight": {"Waive": ["`+entry+`"]}`)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", entry, err, want)
		}
	}
	if _, err := parse(t, `"Preflight": {"Waive": [{"BlockingBudget": "shop/db"}]}`); err == nil || !strings.Contains(err.Error(), "no space after the colon") {
		t.Errorf("what YAML makes of a space after the colon gives %v", err)
	}
}

func TestAChangeNamesOnlyItsOwnWork(t *testing.T) {
	const pin, image = `"Addons": {"Overrides": [{"Name": "coredns", "Version": "v1.2.3"}]}`, `"Nodes": {"Groups": [{"Name": "gpu", "ImageId": "ami-01234567"}]}`
	for _, c := range []struct {
		from, to string
		want     spec.Work
	}{
		{"", `"TimeoutMinutes": 5, "Nodes": {"Force": true, "MaxParallelGroups": 3, "Exclude": ["gpu"]}`, spec.Work{}},
		{"", `"NodeRefresh": "a"`, spec.Work{Refresh: true}},
		{`"NodeRefresh": "a"`, "", spec.Work{}},
		{"", pin, spec.Work{Addons: []string{"coredns"}}},
		{pin, pin, spec.Work{}},
		{"", `"Addons": {"Overrides": [{"Name": "coredns", "Version": "Compatible"}]}`, spec.Work{}},
		{"", `"Addons": {"Version": "Keep"}`, spec.Work{}},
		{"", `"Addons": {"Version": "Latest"}`, spec.Work{OtherAddons: true}},
		{"", image, spec.Work{Groups: []string{"gpu"}}},
		{image, "", spec.Work{}},
		{`"Nodes": {"Exclude": ["a", "b"]}`, `"Nodes": {"Exclude": ["b"]}`, spec.Work{Groups: []string{"a"}}},
	} {
		if diff := cmp.Diff(c.want, spec.Changes(valid(t, c.from), valid(t, c.to)), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("{%s} to {%s}:\n%s", c.from, c.to, diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"ClusterName": "a", "Version": "1.33", "Nodes": {"Groups": [{"Name": "a", "ImageId": "ami-01234567"}], "Force": "true"}}`)
	f.Add(`{"ClusterName": {}, "Version": 1.3, "Addons": {"Overrides": [null, 1, []]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, _ := spec.Decode([]byte(text))
		if p, err := spec.Parse(doc); err == nil && (p.Identifier != doc.Identifier() || p.Version != doc.Version() || p.Version == 0) {
			t.Errorf("the strict and the lenient reading of %s differ", text)
		}
	})
}
