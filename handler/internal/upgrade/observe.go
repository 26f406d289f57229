package upgrade

import (
	"context"
	"errors"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/observe"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// planned is a plan, and what it was built from.
type planned struct {
	plan  plan.Plan
	input plan.Input
	view  observe.View
	// partial means that some add-ons or groups were not read again.
	partial bool
}

// errNeedsCompleteRead is for a hop, which depends on every add-on and group, and may have waited long at a gate.
var errNeedsCompleteRead = errors.New("a hop must not start from cached reads")

// observeAndPlan plans afresh. Within a stage it reads again only the add-ons and groups that it is
// about to act on. Before a run is checked, enters a stage, hops, ends or is refused, it reads them all.
func (r *Reconciler) observeAndPlan(ctx context.Context, in Input, complete bool) (planned, error) {
	current := r.Record.Run
	view, err := r.observe(ctx, in, complete)
	for err == nil {
		next := planned{view: view, partial: !complete && len(view.Cached) > 0}
		next.plan, next.input, err = r.Planner.Plan(ctx, view)
		refused := errors.As(err, new(finding.List))
		if len(view.Cached) == 0 || (err != nil && !refused) {
			return next, err
		}

		inSameStage := !refused && len(next.plan.Stages) > 0 && next.plan.Stages[0].Name == current.Stage
		if !inSameStage && !complete {
			complete = true
			view, err = r.observe(ctx, in, complete)
			continue
		}
		if refused || len(next.plan.Stages) == 0 {
			return next, err
		}
		slots := schedule(current, next.plan.Stages[0])
		stale := cachedObjects(view, slices.Concat(slots.due, slots.next))
		if len(stale) == 0 {
			return next, nil
		}
		view, err = r.Observer.Refresh(ctx, view, stale)
	}
	return planned{}, err
}

func (r *Reconciler) observe(ctx context.Context, in Input, complete bool) (observe.View, error) {
	if complete {
		return r.Observer.Observe(ctx, in.ControlPlane, in.Access())
	}
	var changing []plan.Object
	for _, op := range r.Record.Run.Operations {
		if op.Begun() {
			changing = append(changing, op.Object)
		}
	}
	return r.Observer.ObserveChanges(ctx, in.ControlPlane, in.Access(), changing)
}

// cachedObjects lists the objects that the steps involve and that an earlier invocation read.
func cachedObjects(view observe.View, steps []plan.Step) []plan.Object {
	var objects []plan.Object
	for _, object := range view.Cached {
		if slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Involves(object) }) {
			objects = append(objects, object)
		}
	}
	return objects
}
