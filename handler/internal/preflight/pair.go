package preflight

import (
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Pair is a stack's resource with Scope Nodes, as the one with Scope ControlPlane sees it.
type Pair struct {
	Operation sibling.Operation
	Nodes     *sibling.Upgrade
	Request   sibling.Request
	// The control plane goes from Running to Goal.
	Running, Goal minor.Version
	// ByHand is as in Survey.
	ByHand bool
}

// Check finds what would keep that resource from rolling the nodes. If it will act, it returns its properties.
func (p Pair) Check() (properties spec.Properties, found finding.List, acts bool) {
	object := "resource " + p.Nodes.ID
	if i := slices.IndexFunc(p.Request.Omitted, sibling.Omission.Required); i >= 0 {
		found.Add(finding.StackTemplate, finding.NotChecked, object, "none of its checks were made, since "+p.Request.Omitted[i].Error(), "run `eks-upgrade plan` with that value")
		return properties, found, false
	}
	properties, err := spec.Parse(p.Request.Document)
	if err != nil {
		found.Add(finding.StackTemplate, p.blocker(), object, "its properties are invalid: "+err.Error(), "correct them")
		return properties, found, false
	}

	raised := p.Goal > p.Running
	raisedByStack := raised && !p.ByHand
	switch version := properties.Version; {
	case version > max(p.Goal, p.Running):
		found.Add(finding.KubeletSkew, p.blocker(), object, fmt.Sprintf("its Version %s is above the control plane's %s", version, p.Goal), "give both resources the same Version")
	case raised && version < p.Goal:
		found.Add(finding.NodesLeft, finding.Warning, object, fmt.Sprintf("its Version stays %s, so it rolls no nodes to %s", version, p.Goal), "raise it too")
	case raisedByStack && p.Nodes.New:
		found.Add(finding.NodesLeft, finding.Warning, object, "this operation creates it, and a new resource rolls nothing", "add it in an earlier deploy, or change its NodeRefresh in the next")
	case raisedByStack && !p.follows():
		found.Add(finding.KubeletSkew, p.blocker(), object, "it does not wait for the control plane, and nodes must not be newer than that", "make it depend on the resource with Scope ControlPlane")
	default:
		acts = true
	}
	return properties, found, acts
}

func (p Pair) follows() bool {
	if p.Operation.Self == nil {
		return true // The order is not known.
	}
	chain := sibling.Chain(p.Operation.Upgrades, p.Operation.Self)
	return p.Nodes.Follows(chain[len(chain)-1])
}

func (p Pair) blocker() finding.Severity { return finding.BlockerIf(p.Nodes.Doubt == nil) }

// Uncertain reports whether that resource may do something else than its known properties say.
func (p Pair) Uncertain() bool {
	return p.Nodes.Doubt != nil || slices.ContainsFunc(p.Request.Omitted, func(o sibling.Omission) bool {
		return !o.AwaitsCreation() && o.Group == ""
	})
}
