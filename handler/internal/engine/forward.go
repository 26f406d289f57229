package engine

import (
	"context"
	"errors"
	"reflect"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/undo"
)

// runner serves a request that goes forward, inside the lease.
type runner struct {
	*invocation
	properties spec.Properties
	stack      stack.State
	lease      *store.Lease
	record     *run.Record
	// own is the request's run. It is nil until the request is known to have one.
	own *run.Run
	// timedOut stays true for the rest of the invocation, even if the clock steps back as it is set.
	timedOut bool
}

// forward serves a valid request whose stack, if it has one, is going forward.
func (in *invocation) forward(ctx context.Context, properties spec.Properties, state stack.State) (o Outcome) {
	err := in.leased(ctx, func(lease *store.Lease) error {
		r := &runner{invocation: in, properties: properties, stack: state, lease: lease}
		err := in.guard(func() (err error) {
			o, err = r.serve(ctx)
			return err
		})
		if err == nil || in.retryable(err, workPatience) {
			return err
		}
		o = failed(err)
		err = r.fail(ctx, o.Failure)
		o.Report.UndoUnfinished = len(lease.Leftovers()) > 0
		return err
	})
	patience := workPatience
	if o.Failure != nil {
		patience = stopPatience
	}
	switch {
	case in.retryable(err, patience):
		return in.retry(err)
	case err != nil && o.Failure == nil:
		return failed(err)
	case o.Again != nil:
		o.Again.Cursor.Retrying = 0
		o.Again.Cursor.Restoring = 0
	case o.Failure == nil && in.Cursor.Run != "" && in.retryable(in.undelivered, deliveryPatience):
		return in.retry(in.undelivered)
	}
	return o
}

// serve finds the request's run, or decides whether it needs one, and advances it.
func (r *runner) serve(ctx context.Context) (_ Outcome, err error) {
	if r.record, err = r.claim(ctx, r.lease.State); err != nil {
		return Outcome{}, err
	}
	r.correctVersion(r.record)
	r.record.LastRequest = r.change()
	if r.own, err = r.findRun(); err != nil {
		return Outcome{}, err
	}

	controlPlane, err := r.controlPlane(ctx, r.lease.State)
	switch {
	case err != nil:
		return Outcome{}, err
	case r.own == nil:
		return r.open(ctx, controlPlane)
	case r.own != r.record.Run:
		return Outcome{}, failure.New(failure.ResourceConflict, "cluster %s was replaced during the upgrade: deploy again", r.id.ClusterName)
	case r.own.Status != run.Running: // A repeat of the invocation that ended it.
		return r.fullReport(ctx, controlPlane)
	}
	return r.reconcile(ctx, controlPlane)
}

// findRun is the recorded run if an earlier invocation of this request began it, or the last link of
// a chain left it. If that run failed, so does this invocation: a repeat must not be a second attempt.
func (r *runner) findRun() (*run.Run, error) {
	last := r.record.Run
	if last == nil {
		return nil, nil
	}
	alike := last.StackOperation == r.Cursor.StackOperation && sameProperties(last.Properties, r.properties)
	if alike && last.LogicalID != r.LogicalID {
		last.TakeOver(r.LogicalID, r.Desired, r.Now())
	}
	// Outside a stack, nothing but the cursor tells a repeat from a new attempt.
	repeat := alike && last.LogicalID == r.LogicalID && (r.StackID != "" || last.Status == run.Running)
	own := repeat || last.ID == r.Cursor.Run
	stoppedByAnother := last.Status == run.Stopped && !repeat
	switch {
	case r.Cursor.Run != "" && (!own || stoppedByAnother):
		return nil, failure.New(failure.ResourceConflict,
			"a later request for cluster %s has taken over from this one: see `eks-upgrade status`", r.id.ClusterName)
	case !own || last.Status == run.Stopped:
		return nil, nil
	case last.Status == run.Failed:
		return nil, &failure.Error{Code: last.Code, Message: last.Reason}
	default:
		return last, nil
	}
}

// open consults the decision table, undoes what an abandoned run left, and starts a run if there is work.
func (r *runner) open(ctx context.Context, controlPlane cluster.ControlPlane) (Outcome, error) {
	work, err := r.work(ctx, controlPlane)
	if err != nil {
		return Outcome{}, err
	}
	if r.unawaited(r.stack) && !work.None() {
		return Outcome{}, failure.New(failure.InvalidRequest,
			"the stack is deployed in Express mode, which may report success before the upgrade has finished, so nothing was started: deploy in the standard mode")
	}
	if manual := r.lease.Manual; r.Manual == nil && manual != nil && manual.Run.Open() && !work.None() {
		r.stopOpenRun(r.lease.State, manual, "a stack's update took over") // The stack is the source of truth.
	}
	if recordWasLost := r.Cursor.Run != "" && r.record.Run == nil; recordWasLost && !work.None() {
		// The temporary changes are this request's own. To undo them would be to make them twice.
		r.beginRun(work, controlPlane)
		r.own.Inherit(r.Now())
		return r.start(ctx, controlPlane)
	}
	// A run finds a raise that the state has lost when it observes. A full report reads every group too, so this costs no more.
	reportsInFull := work.None() && r.record.Complete == nil
	// A failure to undo is reported. It must not keep every later request from running.
	undone, err := r.undo(ctx, r.lease.State, undo.Options{Own: r.record.Run, EveryGroup: reportsInFull})
	if r.retryable(err, stopPatience) {
		return Outcome{}, err
	}
	r.record.SeeProperties(r.previous(), r.properties)
	if work.None() {
		o, err := r.quickReport(ctx, controlPlane, undone.Groups)
		if err == nil {
			r.record.Remember(r.LogicalID, r.Desired)
		}
		o.Report.Message += leftToOthers(r.overlapping(undone.LeftTo))
		return o, err
	}

	if r.record.Run.Open() {
		r.notify(run.Event{Kind: run.RunStopped, Message: "a later request took over"})
	}
	r.beginRun(work, controlPlane)
	return r.start(ctx, controlPlane)
}

// start gives a run that has just begun its first turn.
func (r *runner) start(ctx context.Context, controlPlane cluster.ControlPlane) (Outcome, error) {
	r.Cursor.Polling = false
	r.Log.Info("run started", "run", r.own.ID, "from", controlPlane.Version, "to", r.properties.Version, "work", r.own.Work)
	from, to := controlPlane.Version, r.properties.Version
	r.notify(run.Event{Kind: run.RunStarted, By: r.requester(ctx), From: from.String(), To: to.String(), Message: r.own.Work.Describe(from, to)})
	return r.reconcile(ctx, controlPlane)
}

func (r *runner) beginRun(work spec.Work, controlPlane cluster.ControlPlane) {
	r.own = r.lease.Begin(r.record, run.Start{
		StackOperation: r.Cursor.StackOperation,
		LogicalID:      r.LogicalID,
		Document:       r.Desired,
		Properties:     r.properties,
		Work:           work,
		Live:           controlPlane.Version,
		Now:            r.Now(),
	})
}

// fail records the end of the run, tells its fleet, and undoes its temporary changes: rollback may be disabled.
func (r *runner) fail(ctx context.Context, f *failure.Error) error {
	if r.record == nil {
		return nil
	}
	last := r.record.Run
	if r.own != nil && r.own == last {
		r.failRun(r.lease.State, r.record, f)
	}
	ours := last != nil && last.LogicalID == r.LogicalID && last.StackOperation == r.Cursor.StackOperation && last.Status == run.Failed
	acted := ours && last.Acted()
	var err error
	if ours {
		r.Cursor.Run = last.ID
		err = r.leaveFleet(ctx, last, f.Message)
	}
	if acted || (ours && r.lease.HasChanges()) {
		undone, undoErr := r.undo(ctx, r.lease.State, undo.Options{})
		err = errors.Join(err, undoErr)
		if left := sentences(r.lease.Leftovers()) + leftToOthers(r.overlapping(undone.LeftTo)); left != "" {
			f.Message += "." + left
		}
	}
	// A Create that changed nothing leaves no record, because no Delete follows one that fails in its first invocation.
	if r.Create && !acted && !r.retryable(err, stopPatience) {
		r.leave(r.lease.State, r.record)
	}
	return err
}

// sameProperties reports whether a document asks for the properties, whatever its spelling and its place in a chain.
func sameProperties(doc spec.Document, p spec.Properties) bool {
	other, err := spec.Parse(doc)
	other.Continues = p.Continues
	other.LowerPolicyGiven = p.LowerPolicyGiven
	return err == nil && reflect.DeepEqual(other, p)
}
