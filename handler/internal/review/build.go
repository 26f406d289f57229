package review

import (
	"context"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/resolve"
)

// build chooses the targets that are missing, gives them to the record, and plans towards them.
func (r *Reviewer) build(ctx context.Context, in plan.Input) (plan.Plan, error) {
	if r.held(in.Snapshot) {
		return plan.Plan{}, nil
	}
	resolver := resolve.Resolver{Images: r.AWS.Images.ReadOnce(), StackOwns: r.stackOwns, Reread: !r.Record.Run.Checked}
	targets, missing, err := resolver.Targets(ctx, in)
	r.Record.Targets = targets // Also after an error, so that a throttled run gets further each time.
	if err != nil {
		return plan.Plan{}, err
	}
	in.Targets = targets
	p := plan.Build(in)
	p.Findings = append(p.Findings, missing...)
	r.Record.Targets = p.Targets
	return p, nil
}

func (r *Reviewer) input(s cluster.Snapshot) plan.Input {
	current := r.Record.Run
	in := plan.Input{
		Snapshot:   s,
		Properties: r.Request.Properties,
		Work:       current.Work,
		StackID:    r.Request.ownStack(),
		Pinned:     current.Pinned,
		Targets:    r.Record.Targets,
		LevelAt:    current.LevelAt,
	}
	if r.Request.Manual != nil {
		in.Only = r.Request.Manual.Only
	}
	return in
}

// stackOwns reports whether a physical ID is that of a resource in the own stack.
func (r *Reviewer) stackOwns(ctx context.Context, physicalID string) (bool, error) {
	if r.physicalIDs == nil && r.Request.ownStack() != "" {
		resources, err := r.AWS.Stacks.Resources(ctx, r.Request.ownStack())
		if err != nil {
			return false, err
		}
		r.physicalIDs = map[string]bool{}
		for _, resource := range resources {
			r.physicalIDs[resource.PhysicalID] = true
		}
	}
	return r.physicalIDs[physicalID], nil
}
