package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// visibleWithin is how long EKS may take to show an update that it accepted, or its result.
const visibleWithin = 10 * time.Minute

// recoveryLimit is how long an add-on may take to become ACTIVE after EKS has given up on its update.
const recoveryLimit = 30 * time.Minute

func (j *job) inFlight() []*store.Operation {
	return slices.DeleteFunc(slices.Clone(j.run.Operations), func(op *store.Operation) bool { return !op.InFlight() })
}

func (j *job) findOperation(step plan.Step) *store.Operation {
	for _, op := range j.run.Operations {
		if op.Object == step.Object && op.To == step.To {
			return op
		}
	}
	return nil
}

// operation finds or adds the run's entry for a step.
func (j *job) operation(stage plan.Stage, step plan.Step) *store.Operation {
	if op := j.findOperation(step); op != nil {
		return op
	}
	op := &store.Operation{Object: step.Object, From: step.From, To: step.To, Kubernetes: step.Kubernetes, Stage: stage.Name}
	j.run.Operations = append(j.run.Operations, op)
	return op
}

// poll reads the run's updates and reports whether any has ended. A failed one fails the run.
func (j *job) poll(ctx context.Context) (ended bool, _ error) {
	var failed error
	for _, op := range j.inFlight() {
		u, err := j.updates.Describe(ctx, subject(op), op.UpdateID)
		if op.Kind == plan.Addon && u.Failure != "" {
			u, err = j.recovery(ctx, op, u)
		}
		switch {
		case err != nil && !cloud.Missing(err):
			return false, err
		case u.Running:
			continue
		case err == nil && u.Failure == "":
			j.ended(op, j.lease.State, j.record)
			ended = true
			continue
		}

		gone, goneErr := j.vanished(ctx, op)
		switch {
		case goneErr != nil:
			return false, goneErr
		case gone || err != nil && j.Now().Sub(op.Called) > visibleWithin:
			j.Log.Info("the update no longer matters", "object", op.String(), "update", op.UpdateID)
			op.UpdateID, op.Called, ended = "", time.Time{}, true
			op.Attempt++
		case err == nil:
			op.Ended = j.Now()
			err = failure(GeneralServiceException, "%s did not reach %s: %s (update %s)", op.Object, op.To, u.Failure, op.UpdateID)
			if failed != nil {
				err = fmt.Errorf("%w. %w", failed, err)
			}
			failed = err
		}
	}
	return ended, failed
}

// recovery gives a second opinion on an add-on's failed update. On a large cluster EKS gives up
// before the last pod is replaced: the add-on is DEGRADED on the new version, and later ACTIVE.
func (j *job) recovery(ctx context.Context, op *store.Operation, u update.Update) (update.Update, error) {
	version, status, err := j.addons.Installed(ctx, op.Name)
	if err != nil || string(version) != op.To {
		return u, err
	}
	if op.FailedSince.IsZero() {
		op.FailedSince = j.Now()
	}
	switch status {
	case types.AddonStatusActive:
		j.Log.Warn("the add-on is ACTIVE although its update failed", "object", op.String(), "update", op.UpdateID, "failure", u.Failure)
		j.run.Notes = append(j.run.Notes, fmt.Sprintf("EKS marked the update of %s as failed, but it is ACTIVE on %s", op.Object, op.To))
		u.Failure = ""
	case types.AddonStatusDegraded, types.AddonStatusUpdating:
		u.Running = j.Now().Sub(op.FailedSince) <= recoveryLimit
		u.Failure += fmt.Sprintf("; it has the new version, but is still %s after %.0f minutes", status, recoveryLimit.Minutes())
	}
	return u, nil
}

func (in *invocation) started(op *store.Operation) {
	in.Log.Info("updating", "object", op.String(), "to", op.To, "update", op.UpdateID)
	in.notify(op, false)
}

func (in *invocation) notify(op *store.Operation, finished bool) {
	if in.Notify != nil {
		in.Notify(plan.Step{Object: op.Object, From: op.From, To: op.To}, finished)
	}
}

// ended notes that an operation succeeded.
func (in *invocation) ended(op *store.Operation, state *store.State, record *store.Record) {
	op.Ended, record.Run.Changed = in.Now(), in.Now()
	in.notify(op, true)
	in.Log.Info("updated", "object", op.String(), "to", op.To, "update", op.UpdateID)
	switch op.Kind {
	case plan.ControlPlane:
		if record.Run.Work.Downgrade || op.Kubernetes > state.Version {
			in.sawVersion(state, op.Kubernetes)
		}
	case plan.ManagedGroup:
		if target := record.Targets.Groups[plan.Key(op.Name, op.Kubernetes)]; target != nil {
			target.Done = true
		}
	case plan.ScalingGroup:
		if target := record.Targets.Scaling[plan.Key(op.Name, op.Kubernetes)]; target != nil {
			target.Done = true
		}
	}
}

// vanished reports whether the operation's object was deleted, which ends its update without fault.
func (j *job) vanished(ctx context.Context, op *store.Operation) (bool, error) {
	var (
		s   plan.Snapshot
		err error
	)
	switch op.Kind {
	case plan.Addon:
		s.Addons, err = j.addons.Observe(ctx)
	case plan.ManagedGroup, plan.Move:
		s.Groups, err = j.groups.Observe(ctx)
	default:
		return false, nil
	}
	return !slices.Contains(slices.Concat(s.AddonNames(), s.GroupNames()), op.Name), err
}

func subject(op *store.Operation) update.Subject {
	switch op.Kind {
	case plan.Addon:
		return update.Subject{Addon: op.Name}
	case plan.ManagedGroup, plan.Move:
		return update.Subject{Nodegroup: op.Name}
	default:
		return update.Subject{}
	}
}
