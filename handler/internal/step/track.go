package step

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/clients"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

const (
	// recoveryLimit is how long an add-on may take to become ACTIVE after EKS has given up on its update.
	recoveryLimit = 30 * time.Minute
	// hopDue is when a hop may first be over. Most are by twice that.
	hopDue = 8 * time.Minute
	// hurriedFor is how long a roll with a raised maxUnavailable is polled often. Its owner has asked for speed.
	hurriedFor = time.Hour
)

// Tracker follows the EKS updates that steps have started.
type Tracker struct {
	AWS clients.Set
	Now func() time.Time
	Log *slog.Logger
}

// Outcome is how an update stands.
type Outcome int

// The outcomes.
const (
	Running Outcome = iota
	Succeeded
	// Failed comes with an error that says why.
	Failed
	// Obsolete is an update that no longer matters: its object is deleted, or EKS does not know it.
	Obsolete
)

// Poll reads the update of an operation that is Updating.
func (t Tracker) Poll(ctx context.Context, r *run.Run, op *run.Operation) (Outcome, error) {
	u, err := t.AWS.Updates.Describe(ctx, subjectOf(op), op.UpdateID)
	if op.Kind == plan.Addon && u.Failure != "" {
		u, err = t.recheckAddon(ctx, r, op, u)
	}
	unknown := cloud.Missing(err)
	switch {
	case err != nil && !unknown:
		return Running, err
	case u.Running:
		return Running, nil
	case !unknown && u.Failure == "":
		return Succeeded, nil
	}

	deleted, err := t.deleted(ctx, subjectOf(op))
	switch {
	case err != nil:
		return Running, err
	case deleted, unknown && t.Now().Sub(op.Called) > visibleWithin:
		return Obsolete, nil
	case unknown:
		return Running, nil
	}
	err = failure.New(failure.GeneralServiceException, "%s did not reach %s (update %s): %s", op.Object, op.To, op.UpdateID, u.Failure)
	if u.EvictionFailed && op.Raise != nil {
		err = fmt.Errorf("%w; EKS drained %d nodes at a time, so a lower MaxUnavailable may help", err, op.Raise.Count)
	}
	if u.EvictionFailed {
		err = EvictionFailure{Group: op.Name, error: err}
	}
	return Failed, err
}

// EvictionFailure is the error of a managed group's update in which EKS could not drain a node.
type EvictionFailure struct {
	Group string
	error
}

func (e EvictionFailure) Unwrap() error { return e.error }

// recheckAddon looks at an add-on whose update failed. On a large cluster EKS gives up before the
// last pod is replaced: the add-on is DEGRADED on the new version, and later ACTIVE.
func (t Tracker) recheckAddon(ctx context.Context, r *run.Run, op *run.Operation, u update.Update) (update.Update, error) {
	a, err := t.AWS.Addons.Describe(ctx, op.Name)
	if err != nil || string(a.Version) != op.To {
		return u, err
	}
	failedFor := op.SeeFailure(t.Now())
	switch a.Status {
	case types.AddonStatusActive:
		t.Log.Warn("the add-on is ACTIVE although its update failed", "object", op.String(), "update", op.UpdateID, "failure", u.Failure)
		r.Note(fmt.Sprintf("EKS marked the update of %s as failed, but it is ACTIVE on %s", op.Object, op.To))
		u.Failure = ""
	case types.AddonStatusDegraded, types.AddonStatusUpdating:
		u.Running = failedFor <= recoveryLimit
		u.Failure = fmt.Sprintf("it has the new version, but is still %s after %.0f minutes; %s", a.Status, recoveryLimit.Minutes(), u.Failure)
	}
	return u, nil
}

func (t Tracker) deleted(ctx context.Context, subject update.Subject) (bool, error) {
	switch {
	case subject.Addon != "":
		a, err := t.AWS.Addons.Describe(ctx, subject.Addon)
		return a.Name == "", err
	case subject.Nodegroup != "":
		g, err := t.AWS.Groups.Describe(ctx, subject.Nodegroup)
		return g.Name == "", err
	default:
		return false, nil
	}
}

// Find reads the update of an operation that is Requested or Updating. If the answer to its call was
// lost, that is whichever update is running. The result is zero if EKS has none.
func (t Tracker) Find(ctx context.Context, op *run.Operation) (update.Update, error) {
	return FindUpdate(ctx, t.AWS.Updates, op)
}

// FindUpdate is [Tracker.Find] for any cluster.
func FindUpdate(ctx context.Context, updates update.Client, op *run.Operation) (found update.Update, err error) {
	if op.UpdateID != "" {
		found, err = updates.Describe(ctx, subjectOf(op), op.UpdateID)
	} else {
		var history []update.Update
		history, err = updates.History(ctx, subjectOf(op))
		if i := slices.IndexFunc(history, func(u update.Update) bool { return u.Running && u.ChangesVersion() }); i >= 0 {
			found = history[i]
		}
	}
	if cloud.Missing(err) {
		return update.Update{}, nil
	}
	return found, err
}

// Wait is what a run waits for while an operation is Updating.
func Wait(op *run.Operation, now time.Time) run.Wait {
	running := now.Sub(op.Called)
	hopMayEnd := op.Kind == plan.ControlPlane && running > hopDue && running < 2*hopDue
	hurried := op.Raise != nil && running < hurriedFor
	after := run.Later
	if op.Kind == plan.Addon || hopMayEnd || hurried {
		after = run.Soon
	}
	return run.NewWait(run.ForUpdate, after, "%s to reach %s", op.Object, op.To)
}

// subjectOf says under which of EKS's three kinds of object an operation's update is listed.
func subjectOf(op *run.Operation) update.Subject {
	switch op.Kind {
	case plan.ControlPlane:
		return update.Subject{}
	case plan.Addon:
		return update.Subject{Addon: op.Name}
	default:
		return update.Subject{Nodegroup: op.Name}
	}
}
