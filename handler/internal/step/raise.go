package step

import (
	"context"
	"errors"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/unavailable"
)

// raiseDue is when a raise should be over. Until then it is polled often.
const raiseDue = time.Minute

// raiser gives a managed group the maxUnavailable that its roll is planned with.
type raiser struct {
	groups  nodegroup.Client
	updates update.Client
}

// prepare comes before a roll. It waits for nothing once the roll may start.
func (r raiser) prepare(ctx context.Context, in Input, op *run.Operation) (Result, error) {
	if op.Raise != nil {
		switch phase := op.Raise.Phase(); {
		case phase == run.Ended: // Whatever the group has now, someone else may have meant it.
			return Result{}, nil
		case phase == run.Updating:
			return r.await(ctx, in, op)
		case in.Step.Raises:
			return r.request(ctx, in, op)
		}
		op.DropRaise()
	}

	g := in.Plan.Group(op.Name)
	switch {
	case g.Raised() && in.Step.Raises && g.MaxUnavailable == in.Step.Batch:
		return Result{}, nil
	case g.RaiseTag != "":
		return r.restoreEarlier(ctx, in, g)
	case in.Step.Raises:
		op.BeginRaise(in.Step.Batch)
		return r.request(ctx, in, op)
	default:
		return Result{}, nil
	}
}

// request saves the group's own setting in its tag, and then asks EKS for the raise.
func (r raiser) request(ctx context.Context, in Input, op *run.Operation) (Result, error) {
	g := in.Plan.Group(op.Name)
	if _, err := g.ReadRaise(); err != nil {
		return Result{}, err
	}
	raise := cluster.Raise{Before: g.OwnUnavailable(), To: op.Raise.Count, Asked: in.Now().Unix()}
	in.State.ExpectRaise(g.Name)
	result, err := starter{r.updates}.start(ctx, in, op.Raise, func(token string) (string, error) {
		if err := r.groups.NoteRaise(ctx, g, raise); err != nil {
			return "", err
		}
		return r.groups.SetUnavailable(ctx, g, cluster.Unavailable{Value: raise.To}, token)
	})
	if err != nil || len(result.Waits) > 0 {
		return result, withFix(err, "fix what EKS names, or give the group MaxUnavailable 1 in Nodes.Groups, then deploy again")
	}
	return awaitRaise(op, run.Shortly), nil
}

func (r raiser) await(ctx context.Context, in Input, op *run.Operation) (Result, error) {
	u, err := r.updates.Describe(ctx, subjectOf(op), op.Raise.UpdateID)
	switch {
	case cloud.Missing(err):
		if in.Now().Sub(op.Raise.Called) > visibleWithin {
			op.Raise.Retry()
		}
	case err != nil:
		return Result{}, err
	case u.Failure != "":
		return Result{}, failure.New(failure.GeneralServiceException, "EKS did not set %s (update %s): %s", op.Raise.To, u.ID, u.Failure)
	case !u.Running:
		op.EndRaise(in.Now())
		return Result{}, nil
	}
	if in.Now().Sub(op.Raise.Called) > raiseDue {
		return awaitRaise(op, run.Later), nil
	}
	return awaitRaise(op, run.Shortly), nil
}

func awaitRaise(op *run.Operation, after time.Duration) Result {
	return waitFor(run.ForEKS, after, "%s to have %s for its roll", op.Object, op.Raise.To)
}

// restoreEarlier undoes a raise that an earlier run had to leave, and that this roll was not planned with.
func (r raiser) restoreEarlier(ctx context.Context, in Input, g cluster.ManagedGroup) (Result, error) {
	err := unavailable.Restorer{Groups: r.groups, Updates: r.updates, Now: in.Now}.Restore(ctx, in.State, g.Name)
	if err != nil && !errors.As(err, new(unavailable.Restoring)) {
		return Result{}, err
	}
	return waitFor(run.ForEKS, run.Soon, "%s", unavailable.Restoring{Group: g.Name}.Wait()), nil
}
