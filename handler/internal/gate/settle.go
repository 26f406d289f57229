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
	if !stage.Final() || s.outOfTime() { // This wait is not worth a timeout.
		return nil, nil
	}
	last := lastEnded(r)
	if last == nil || last.Kind != plan.ControlPlane {
		return nil, nil
	}
	left := hopSettles - s.now().Sub(last.Ended)
	if left <= 0 {
		return nil, nil
	}
	return new(run.NewWait(run.ForEKS, left, "the control plane to accept updates again")), nil
}

// lastEnded is the operation that ended last, or nil.
func lastEnded(r *run.Run) (last *run.Operation) {
	for _, op := range r.Operations {
		if op.Phase() != run.Ended {
			continue
		}
		if last == nil || !op.Ended.Before(last.Ended) {
			last = op
		}
	}
	return last
}
