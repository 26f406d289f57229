package preflight_test

import (
	"fmt"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/preflight"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
)

func TestWhetherTheNodesResourceActs(t *testing.T) {
	const nodes = "Nodes: {Type: Community::EKS::Upgrade, DependsOn: Upgrade, Properties: {ClusterName: prod, Scope: Nodes, Version: 1.33}}"
	for name, tc := range map[string]struct {
		old, edited string
		byHand      bool
		code        finding.Code
		severity    finding.Severity
	}{
		"after the control plane":        {},
		"beside the control plane":       {old: "DependsOn: Upgrade, ", code: finding.KubeletSkew, severity: finding.Blocker},
		"beside it, but by hand":         {old: "DependsOn: Upgrade, ", byHand: true},
		"above the control plane":        {old: "1.33}", edited: "1.34}", code: finding.KubeletSkew, severity: finding.Blocker},
		"not raised":                     {old: "1.33}", edited: "1.32}", code: finding.NodesLeft, severity: finding.Warning},
		"created by the operation":       {old: "Nodes: {", edited: "Later: {", code: finding.NodesLeft, severity: finding.Warning},
		"with an invalid property":       {old: "1.33}", edited: "1.33, Typo: 1}", code: finding.StackTemplate, severity: finding.Blocker},
		"with a Version that is unknown": {old: "1.33}", edited: "!GetAtt Other.Version}", code: finding.StackTemplate, severity: finding.NotChecked},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.stack(nodes)
			w.edit(tc.old, tc.edited)
			w.readStack(t)
			second := sibling.WithScope(w.Operation.Upgrades, "Nodes")
			pair := preflight.Pair{
				Operation: w.Operation, Nodes: second, Request: sibling.NewRequest(second.Properties()), Running: 32, Goal: 33, ByHand: tc.byHand,
			}
			_, found, acts := pair.Check()
			if tc.code == "" {
				if !acts || len(found) > 0 {
					t.Errorf("acts: %t, with %v", acts, found)
				}
				return
			}
			want := fmt.Sprint(tc.severity, " resource ", second.ID)
			if got := summarize(t, found, tc.code); acts || got != want {
				t.Errorf("acts: %t, with %v, want %s", acts, found, want)
			}
		})
	}
}
