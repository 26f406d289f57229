package engine

import (
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func TestAPlanNamesTheSettingsOfAStackThatItIgnores(t *testing.T) {
	const (
		stackID = "arn:aws:cloudformation:us-east-1:1:stack/platform/id"
		exclude = `"Nodes": {"Exclude": ["a", "b"]}`
		image   = `"Nodes": {"Groups": [{"Name": "a", "ImageId": "ami-00000033"}, {"Name": "b", "Surge": "2"}]}`
		keep    = `"Addons": {"Overrides": [{"Name": "coredns", "Version": "Keep"}]}`
		none    = `"TimeoutMinutes": 60`
	)
	parse := func(members string) (spec.Document, spec.Properties) {
		doc, err := spec.Decode([]byte(`{"ClusterName": "shop", "Version": "1.33", ` + members + "}"))
		if err != nil {
			t.Fatal(err)
		}
		properties, err := spec.Parse(doc)
		if err != nil {
			t.Fatal(err)
		}
		return doc, properties
	}
	for _, c := range []struct{ recorded, desired, from, want string }{
		{recorded: exclude, desired: none, want: "Nodes.Exclude (a, b)"},
		{recorded: exclude, desired: `"Nodes": {"Exclude": ["b", "c"]}`, want: "Nodes.Exclude (a)"},
		{recorded: exclude, desired: none, from: "another stack", want: "Nodes.Exclude (a, b)"},
		{recorded: exclude, desired: none, from: stackID},
		{recorded: exclude, desired: exclude},
		{recorded: exclude, desired: `"Scope": "ControlPlane"`},
		{recorded: image, desired: none, want: "Nodes.Groups (a)"},
		{recorded: image, desired: exclude},
		{recorded: `"Nodes": {"BlueGreen": [{"Old": "a", "New": "b"}]}`, desired: none, want: "Nodes.BlueGreen (a to b)"},
		{recorded: keep, desired: none, want: "Addons.Overrides (coredns)"},
		{recorded: keep, desired: `"Addons": {"Version": "Keep"}`},
		{recorded: keep, desired: `"Scope": "Nodes"`},
		{recorded: `"Addons": {"Version": "Keep"}`, desired: none, want: "Addons.Version (Keep)"},
		{recorded: none, desired: `"Addons": {"Version": "Latest"}`},
		{recorded: `"HealthGate": {"Alarms": ["errors"], "BakeMinutes": 9}`, desired: none, want: "HealthGate.Alarms (errors), HealthGate.BakeMinutes (9)"},
		{recorded: `"Scope": "Nodes", "HealthGate": {"BakeMinutes": 9}`, desired: `"Scope": "ControlPlane"`},
	} {
		doc, recorded := parse(c.recorded)
		state := run.NewState()
		state.Records[recorded.Scope] = run.NewRecord(stackID)
		state.Records[recorded.Scope].Remember("Upgrade", doc)
		_, desired := parse(c.desired)

		found := ignoredSettings(state, desired, c.from)
		ok := len(found) == 0
		if c.want != "" {
			ok = len(found) == 1 && found[0].Severity == finding.Warning && found[0].Object == "stack platform" &&
				strings.HasSuffix(found[0].Problem, " its "+c.want)
		}
		if !ok {
			t.Errorf("%+v finds %v", c, found)
		}
	}
}
