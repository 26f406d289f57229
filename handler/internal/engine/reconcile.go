package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/gate"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/observe"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/review"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/step"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/unavailable"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/undo"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/upgrade"
)

// reconcile gives the request's run one turn of the loop, and turns the result into an answer.
func (r *runner) reconcile(ctx context.Context, controlPlane cluster.ControlPlane) (Outcome, error) {
	r.Cursor.Run = r.own.ID
	r.own.EndBy(r.deadline())
	gates := gate.Config{Properties: r.properties, AWS: r.clients, Table: r.Table, OutOfTime: r.outOfTime, Now: r.Now, Log: r.Log}
	reviewer := r.reviewer()
	reconciler := upgrade.Reconciler{
		State:         r.lease.State,
		Record:        r.record,
		Save:          r.lease.Save,
		Tracker:       r.tracker(),
		Observer:      r.observer,
		Planner:       reviewer,
		OperatorGates: gate.Operator(ctx, gates),
		Gates:         gate.All(gates),
		Executors:     reviewer.Executors,
		Baseline:      r.baselineStore(),
		Undo:          func(ctx context.Context) error { return r.undoOwn(ctx, undo.Options{Own: r.own}) },
		GiveBack:      func(ctx context.Context) error { return r.undoOwn(ctx, undo.Options{Own: r.own, Rest: true}) },
		RestoreGroup:  r.restoreGroup,
		Notify:        r.notify,
		Now:           r.Now,
		Log:           r.Log,
	}
	result, err := reconciler.Reconcile(ctx, upgrade.Input{
		ControlPlane: controlPlane,
		Access:       r.access,
		Polling:      r.Cursor.Polling,
		OutOfTime:    r.outOfTime,
		DrainUntil:   r.drainUntil,
	})
	if err != nil {
		return Outcome{}, err
	}
	if result.Final == nil {
		return r.wait(ctx, controlPlane, result.Waits)
	}

	success := gate.Success{Run: r.own, Final: *result.Final}
	if r.Manual != nil {
		success.ByHand = true
		success.Only = r.Manual.Only
	}
	if err := gate.NewFleet(gates).Succeed(ctx, success); err != nil {
		return Outcome{}, err
	}
	// Each further link of a finished chain has such a run, and nobody wants to hear of it.
	foundNothingBehind := !r.own.Acted() && r.own.Work.Patch().None()
	r.record.Succeed(*result.Final, r.properties.Nodes)
	r.record.Remember(r.LogicalID, r.Desired)
	report := r.assess(*result.Final, nil, r.properties, r.lease.State, r.record)
	r.notify(run.Event{Kind: run.RunFinished, Status: string(report.Status), Message: report.Message})
	if foundNothingBehind {
		r.lease.Outbox.Withdraw(r.own.ID)
	}
	return Outcome{Report: report}, nil
}

func (r *runner) reviewer() *review.Reviewer {
	return &review.Reviewer{
		Request:     review.Request{Properties: r.properties, StackID: r.StackID, LogicalID: r.LogicalID, RootSince: r.stack.RootSince, Manual: r.Manual},
		State:       r.lease.State,
		Record:      r.record,
		Config:      r.AWS,
		Table:       r.Table,
		AWS:         r.clients,
		Observer:    r.observer,
		Executors:   step.New(r.clients),
		Patient:     r.Manual == nil && r.patient(review.CheckPatience),
		StackBudget: workBudget / 2,
		Notify:      r.notify,
		Now:         r.Now,
		Log:         r.Log,
	}
}

// access keeps to what preflight found: a run either needs the Kubernetes API throughout, or does without.
func (r *runner) access() observe.Access {
	access := observe.Access{Relay: r.properties.KubernetesRelay}
	if r.own.Checked {
		access.KnownClosed = r.own.NoAccess
		access.Required = r.own.NoAccess == ""
	} else {
		access.Retry = r.patient(reachPatience)
	}
	return access
}

// undoOwn returns only an error that is worth a retry. Any other is in the state, and goes into the report.
func (r *runner) undoOwn(ctx context.Context, options undo.Options) error {
	if _, err := r.undo(ctx, r.lease.State, options); r.retryable(err, stopPatience) {
		return err
	}
	return nil
}

func (r *runner) restoreGroup(ctx context.Context, name string) error {
	return unavailable.Restorer{Groups: r.clients.Groups, Updates: r.clients.Updates, Now: r.Now}.Restore(ctx, r.lease.State, name)
}

// drainUntil leaves as much time after a drain as the work before it took: both grow with the cluster, and with the API server's load.
func (r *runner) drainUntil() time.Time { return r.began.Add(drainBudget - time.Since(r.began)) }

// timeEnds is when the request must have its final answer.
func (r *runner) timeEnds() time.Time {
	end := r.own.Started.Add(r.properties.Timeout())
	if !r.Deadline.IsZero() && r.Deadline.Before(end) {
		return r.Deadline
	}
	return end
}

// deadline is when the run fails for lack of time. It is zero if the next link of its chain goes on then.
func (r *runner) deadline() time.Time {
	if r.properties.Continues {
		return time.Time{}
	}
	return r.timeEnds()
}

func (r *runner) outOfTime() bool {
	r.timedOut = r.timedOut || r.overdue() || r.Now().Sub(r.own.Started) > r.properties.Timeout()
	return r.timedOut
}

// wait asks to be called again. A run that is out of time fails, or is handed to the next link of its chain.
func (r *runner) wait(ctx context.Context, controlPlane cluster.ControlPlane, waits run.Waits) (Outcome, error) {
	r.Cursor.Polling = waits.Only(run.ForUpdate)
	switch {
	case !r.outOfTime():
		timeLeft := max(r.timeEnds().Sub(r.Now()), run.Later)
		return r.again(min(waits.After(), timeLeft), r.own.Waiting), nil
	case r.properties.Continues:
		r.own.HandOver()
		r.record.Remember(r.LogicalID, r.Desired)
		r.observer.Cache.Expire()
		controlPlane.Version = r.lease.Version
		return r.fullReport(ctx, controlPlane)
	case r.Abort != "":
		return Outcome{}, failure.New(failure.NotStabilized, "%s, while waiting for %s: fix that, and deploy again to go on", r.Abort, r.own.Waiting)
	}
	limit := fmt.Sprintf("TimeoutMinutes (%d) passed", r.properties.TimeoutMinutes)
	if r.overdue() {
		limit = "the time that CloudFormation gives a custom resource ran out"
	}
	return Outcome{}, failure.New(failure.NotStabilized,
		"%s while waiting for %s: deploy again to go on, with more time if need be (see TimeoutMinutes and Continues)", limit, r.own.Waiting)
}
