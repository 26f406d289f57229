package cli_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
)

func TestAPlanByNameWarnsOfTheStacksSettings(t *testing.T) {
	a := start(t, `
cluster: {version: 1.32, addons: {coredns: {}}, nodegroups: {a: {size: 1}, database: {size: 1}}}
steps: [{upgrade: {Version: "1.32", Nodes: {Exclude: [database]}, Addons: {Overrides: [{Name: coredns, Version: Keep}]}}}]`)
	const byName = " -c shop --version 1.33"
	warning := []string{"warning      stack shop", "Nodes.Exclude (database)", "Addons.Overrides (coredns)", "[StackTemplate]", "--stack shop", "--set"}
	contains(t, a.run(0, "plan"+byName).Stdout, warning...)
	contains(t, a.run(1, "apply"+byName).Stdout, warning...) // Nobody says yes.

	for _, args := range []string{
		" --stack shop --version 1.33",
		byName + ` --exclude database --set Addons.Overrides=[{"Name":"coredns","Version":"Keep"}]`,
	} {
		if out := a.run(0, "plan"+args).Stdout; strings.Contains(out, "warning      stack shop") {
			t.Errorf("plan%s has the stack's settings, but says:\n%s", args, out)
		}
	}
}

func TestATableThatCannotBeReadIsNotTakenForAnEmptyOne(t *testing.T) {
	a := start(t, "cluster: {version: 1.32, access: true, scalingGroups: {web: {size: 1}}}")
	const plan = "plan -c shop --version 1.32"
	denied := &gateway.Fault{Rule: pattern.Rule{Words: "dynamodb:GetItem"}, Kind: gateway.Denied}
	a.Gateway.Inject(denied)
	from := len(a.Journal.Entries)
	contains(t, a.run(0, plan).Stdout, "not-checked  table eks-upgrade", "dynamodb:GetItem", "[StackTemplate]")
	a.run(3, plan+" --strict")
	a.run(0, plan+" --strict --waive StackTemplate")
	contains(t, a.run(1, "drain -y -c shop --group web").Stderr, "cluster shop", "nothing was drained", "dynamodb:GetItem")
	for _, call := range journal.All[*journal.Call](a.Journal.Entries[from:]) {
		if call.Writes {
			t.Errorf("%s is a write", call.Line())
		}
	}
	if marks := a.Kubernetes.Marks("shop"); len(marks) > 0 {
		t.Errorf("nodes have %v", marks)
	}

	// Where none is installed, there is nothing to miss.
	denied.Off = true
	a.DynamoDB.DeleteTable("eks-upgrade")
	a.run(0, plan+" --strict")
	contains(t, a.run(0, "drain -y -c shop --group web").Stdout, "Nodes drained: 1")
	a.run(0, "cleanup -c shop")
}

func TestThePlanShowsItsTemporaryChanges(t *testing.T) {
	a := start(t, "cluster: {version: 1.32, access: true, scalingGroups: {web: {size: 2}}}")
	const plan = "plan -c shop --version 1.33"
	contains(t, a.run(0, plan).Stdout, "Temporary changes*Auto Scaling group web: AZRebalance is suspended")
	contains(t, a.run(0, plan+" -o markdown").Stdout, "Temporary change*| Auto Scaling group web | AZRebalance is suspended |")

	var printed struct {
		TemporaryChanges []struct {
			Kind, Object string
			Stages       []int
		}
	}
	must(t, json.Unmarshal([]byte(a.run(0, plan+" -o json").Stdout), &printed))
	var kinds []string
	for _, change := range printed.TemporaryChanges {
		if change.Object == "Auto Scaling group web" && slices.Equal(change.Stages, []int{2}) {
			kinds = append(kinds, change.Kind)
		}
	}
	if got := strings.Join(kinds, " "); got != "TaintNodes SuspendRebalance AddCapacity" {
		t.Errorf("the temporary changes are %+v", printed.TemporaryChanges)
	}
	contains(t, a.run(0, "plan -c shop --version 1.32 -o json").Stdout, `"temporaryChanges":[]`)
}

func TestTheEstimateIncludesBakesAndIsComparedWithTheTimeout(t *testing.T) {
	a := start(t, "cluster: {version: 1.32}")
	const (
		plain  = "plan -c shop --version 1.34"
		baking = plain + " --set HealthGate.BakeMinutes=30"
	)
	without := parse(t, a.run(0, plain+" -o json"))
	with := parse(t, a.run(0, baking+" -o json"))
	if with.BakeMinutes != 60 || with.Minutes != without.Minutes+60 {
		t.Errorf("without bakes the plan is %+v, and with them %+v", without, with)
	}
	contains(t, a.run(0, baking+" --set TimeoutMinutes=61").Stdout, "warning*TimeoutMinutes allows 61 [Timeout]", "1 h of bake time")
	contains(t, a.run(3, baking+" --set TimeoutMinutes=60").Stdout, "blocker*[Timeout]")
}

func TestJSONCannotControlTheTerminal(t *testing.T) {
	a := start(t, `cluster: {version: 1.32, insights: [{name: "a\u009b2J\u202eb"}]}`)
	r := a.run(0, "apply -y -v -o json --poll 50ms -c shop --version 1.33")
	for _, output := range []string{r.Stdout, r.Stderr} {
		contains(t, output, `a\u009b2J\u202eb`)
		if strings.ContainsAny(output, "\u009b\u202e") {
			t.Errorf("a character is raw in %q", output)
		}
	}
}
