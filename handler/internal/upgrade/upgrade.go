// Package upgrade is the reconcile loop of a run: poll, observe, plan, check, gates, steps.
// One call does what needs no waiting, and says what to wait for.
package upgrade

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/gate"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/observe"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/step"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/unavailable"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/workload"
)

// Tracker follows the EKS updates that steps have started.
type Tracker interface {
	Poll(context.Context, *run.Run, *run.Operation) (step.Outcome, error)
	Find(context.Context, *run.Operation) (update.Update, error)
}

// Observer reads the cluster. See [observe.Observer].
type Observer interface {
	Observe(context.Context, cluster.ControlPlane, observe.Access) (observe.View, error)
	ObserveChanges(context.Context, cluster.ControlPlane, observe.Access, []plan.Object) (observe.View, error)
	Kubernetes(context.Context, cluster.ControlPlane, observe.Access) (cluster.Kubernetes, *kube.Client, error)
	Refresh(context.Context, observe.View, []plan.Object) (observe.View, error)
}

// Planner plans the run, and checks the plan.
type Planner interface {
	// Prepare says what the checks have to wait for, if anything.
	Prepare(context.Context, cluster.ControlPlane) *run.Wait
	// Plan returns the plan and its input. A plan that is known to fail gives a finding.List as the error.
	Plan(context.Context, observe.View) (plan.Plan, plan.Input, error)
}

// Reconciler advances the run of one record, inside the cluster's lease.
type Reconciler struct {
	State  *run.State
	Record *run.Record
	// Save writes the state.
	Save func(context.Context) error

	Tracker   Tracker
	Observer  Observer
	Planner   Planner
	Executors step.Executors
	Baseline  workload.Store
	// OperatorGates are asked before Gates. See [gate.Operator].
	OperatorGates, Gates []gate.Gate
	// Undo undoes the run's temporary changes. It returns an error only if that is worth a retry.
	Undo func(context.Context) error
	// GiveBack does the same for those that a resting run can do without.
	GiveBack func(context.Context) error
	// RestoreGroup begins or finishes the undo of a managed group's raised maxUnavailable.
	RestoreGroup func(ctx context.Context, name string) error

	Notify func(run.Event)
	Now    func() time.Time
	Log    *slog.Logger
}

// Input is what differs from one invocation to the next.
type Input struct {
	ControlPlane cluster.ControlPlane
	// Access says how to try the Kubernetes API. That changes once the run is checked.
	Access func() observe.Access
	// Polling means that the last invocation waited only for the run's own updates.
	Polling bool
	// OutOfTime reports whether the request must have its final answer now. No step is then worked on.
	OutOfTime func() bool
	// DrainUntil is when a drain that begins now must return, in real time.
	DrainUntil func() time.Time
}

// Result is either what to wait for, or the end of the run.
type Result struct {
	Waits run.Waits
	// Final is the last observation of a run that has nothing left to do. It is nil until then.
	Final *cluster.Snapshot
}

// Reconcile is one turn of the loop.
func (r *Reconciler) Reconcile(ctx context.Context, in Input) (Result, error) {
	r.Record.Run.Heartbeat(r.Now())
	result, err := r.reconcile(ctx, in)
	for _, op := range r.Record.Run.Updating() {
		result.Waits = append(result.Waits, step.Wait(op, r.Now()))
	}
	if err != nil {
		return result, err
	}
	r.Record.Run.WaitFor(result.Waits)
	for _, event := range r.Record.Run.SeeDelays(result.Waits, r.Now()) {
		r.Notify(event)
	}
	return result, nil
}

func (r *Reconciler) reconcile(ctx context.Context, in Input) (Result, error) {
	current := r.Record.Run
	if in.ControlPlane.DeletingOrFailed() {
		return Result{}, failure.New(failure.ResourceConflict,
			"cluster %s is %s, so it cannot be upgraded: remove this resource, or give it another cluster", in.ControlPlane.Name, in.ControlPlane.Status)
	}

	anyEnded, err := r.pollUpdates(ctx)
	if err != nil {
		return Result{}, r.nameBlockedPods(ctx, in, err)
	}
	if waits, err := r.pollGates(ctx); err != nil || len(waits) > 0 {
		return Result{Waits: waits}, err
	}
	if in.Polling && !anyEnded && len(current.Updating()) > 0 {
		return Result{}, nil
	}
	in.ControlPlane.Version = r.State.Version // A hop may just have ended.
	if wait := r.Planner.Prepare(ctx, in.ControlPlane); wait != nil {
		return Result{Waits: run.Waits{*wait}}, nil
	}

	result, err := r.work(ctx, in, current.NeedsChecks())
	if errors.Is(err, errNeedsCompleteRead) {
		return r.work(ctx, in, true)
	}
	return result, err
}

// work observes, plans, and works on the plan's first stage.
func (r *Reconciler) work(ctx context.Context, in Input, completeRead bool) (Result, error) {
	next, err := r.observeAndPlan(ctx, in, completeRead)
	if err != nil {
		return Result{}, err
	}
	if err := r.finishOperations(ctx, next); err != nil {
		return Result{}, err
	}
	if !next.partial {
		r.State.SeeRaises(next.view.Groups)
	}
	r.Record.Run.SeePlan(next.plan, len(next.plan.Drifting(next.view.Snapshot)) > 0, r.Now())
	if len(next.plan.Stages) == 0 {
		return r.finish(ctx, in, next)
	}
	if in.OutOfTime() {
		return Result{Waits: run.Waits{run.NewWait(run.ForNextStep, run.AtOnce, "the next step, %s", next.plan.Stages[0].Name)}}, nil
	}
	r.restoreRolled(ctx, next.plan)
	waits, err := r.advance(ctx, next, in.DrainUntil)
	return Result{Waits: waits}, err
}

// restoreRolled gives back the maxUnavailable of the groups that have rolled, while the run goes on with others.
// What fails here is left to the undo at the end, which reports it.
func (r *Reconciler) restoreRolled(ctx context.Context, p plan.Plan) {
	if !r.Record.Run.Scope().Nodes() {
		return // They may belong to a run with Scope Nodes.
	}
	for _, name := range slices.Sorted(maps.Keys(r.State.Raised)) {
		isStep := func(s plan.Step) bool { return s.Name == name }
		isUpdate := func(op *run.Operation) bool { return op.Name == name }
		if slices.ContainsFunc(p.Steps(plan.ManagedGroup), isStep) || slices.ContainsFunc(r.Record.Run.Updating(), isUpdate) {
			continue
		}
		if err := r.RestoreGroup(ctx, name); err != nil && !errors.As(err, new(unavailable.Restoring)) {
			r.Log.Warn("maxUnavailable was not restored", "group", name, "error", cloud.Explain(err))
		}
	}
}

// finish ends a run that has no steps left, once its last change has passed the gates and the workloads are Ready.
func (r *Reconciler) finish(ctx context.Context, in Input, next planned) (Result, error) {
	current := r.Record.Run
	if len(current.Updating()) > 0 {
		return Result{}, nil
	}
	current.Defer(false)
	if current.Acted() || r.State.HasChanges() {
		if err := r.Undo(ctx); err != nil {
			return Result{}, err
		}
	}
	current.EnterStage(plan.FinalStage().Name, r.Now())
	if waits, err := r.checkGates(ctx, plan.FinalStage()); err != nil || len(waits) > 0 {
		return Result{Waits: waits}, err
	}
	if waits, err := r.awaitWorkloads(ctx, next, in.OutOfTime()); err != nil || len(waits) > 0 {
		return Result{Waits: waits}, err
	}
	return Result{Final: &next.view.Snapshot}, nil
}

func (r *Reconciler) pollGates(ctx context.Context) (run.Waits, error) {
	resting, err := r.pollOperatorGates(ctx)
	if err != nil {
		return nil, err
	}
	waits, err := askGates(r.Gates, func(g gate.Gate) (*run.Wait, error) { return g.Poll(ctx, r.Record.Run) })
	return append(resting, waits...), err
}

func (r *Reconciler) checkGates(ctx context.Context, stage plan.Stage) (run.Waits, error) {
	return askGates(r.Gates, func(g gate.Gate) (*run.Wait, error) { return g.Check(ctx, r.Record.Run, stage) })
}

// askGates asks them all: one that is closed must not hide another's failure.
func askGates(gates []gate.Gate, ask func(gate.Gate) (*run.Wait, error)) (run.Waits, error) {
	var waits run.Waits
	for _, g := range gates {
		wait, err := ask(g)
		if err != nil {
			return nil, err
		}
		if wait != nil {
			waits = append(waits, *wait)
		}
	}
	return waits, nil
}
