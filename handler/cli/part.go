package cli

import (
	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// The values of --phase.
const (
	phaseControlPlane = "control-plane"
	phaseAddons       = "addons"
	phaseNodes        = "nodes"
)

var phases = []string{phaseControlPlane, phaseAddons, phaseNodes}

// planPart is the flags that choose a part of a plan. The zero value is the whole plan.
type planPart struct{ phase, group string }

func (p *planPart) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.phase, "phase", "", "only control-plane (with its add-ons), addons or nodes")
	cmd.Flags().StringVar(&p.group, "group", "", "only this group of nodes")
	complete(cmd, "phase", phases...)
}

// scope is empty for the whole plan.
func (p planPart) scope() (spec.Scope, error) {
	switch p.phase {
	case "":
		if p.group != "" {
			return spec.ScopeNodes, nil
		}
		return "", nil
	case phaseNodes:
		return spec.ScopeNodes, nil
	case phaseControlPlane, phaseAddons:
		if p.group != "" {
			return "", badInput("--group belongs to the phase nodes: remove --group or --phase")
		}
		return spec.ScopeControlPlane, nil
	default:
		return "", badInput("--phase cannot be %q%s", p.phase, spec.Suggest(p.phase, phases))
	}
}

func (p planPart) narrow(req *engine.Request, scope spec.Scope) {
	if scope != "" {
		req.Desired = req.Desired.With("Scope", string(scope))
	}
	if scope == spec.ScopeControlPlane {
		delete(req.Desired, "NodeRefresh")
	}
	req.Manual.Only = plan.Only{Addons: p.phase == phaseAddons, Group: p.group}
	// A person who upgrades only the control plane is not about to roll the nodes.
	if t := req.Manual.Template; t != nil && !t.Both && !req.Manual.Preview {
		t.Nodes = nil
	}
}
