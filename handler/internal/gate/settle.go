package gate

import (
	"context"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// hopSettles is how long EKS may go on refusing updates after a hop.
const hopSettles = time.Minute

// settle delays the end of a run whose last change is a hop. EKS could otherwise refuse
// the update of the stack's next resource, or its rollback.
type settle struct {
	outOfTime func() bool
	now       func() time.Time
}

func (settle) Poll(context.Context, *run.Run) (*run.Wait, error) { return nil, nil }

func (s settle) Check(_ context.Context, r *run.Run, stage plan.Stage) (*run.Wait, error) {
	if !stage.Final() || s.outOfTime() { // It is not worth a failure.
		return nil, nil
	}
	for _, op := range r.Operations {
		lastChange := op.Phase() == run.Ended && !op.Ended.Before(r.Changed)
		left := hopSettles - s.now().Sub(op.Ended)
		if op.Kind == plan.ControlPlane && lastChange && left > 0 {
			return new(run.NewWait(run.ForEKS, left, "the control plane to accept updates again")), nil
		}
	}
	return nil, nil
}
