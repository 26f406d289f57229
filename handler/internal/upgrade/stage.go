package upgrade

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/observe"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/step"
)

// advance works on as many steps of the plan's first stage as may run, and says what to wait for.
func (r *Reconciler) advance(ctx context.Context, next planned, drainUntil func() time.Time) (run.Waits, error) {
	current := r.Record.Run
	stage := next.plan.Stages[0]
	if slices.ContainsFunc(current.Updating(), func(op *run.Operation) bool { return op.Stage != stage.Name }) {
		return nil, nil // EKS shows a result before the update has ended.
	}
	current.EnterStage(stage.Name, r.Now())

	slots := schedule(current, stage)
	var waits run.Waits
	for _, object := range slots.busy {
		waits = append(waits, run.NewWait(run.ForEKS, run.Later, "EKS to finish its work on %s", object))
	}
	if len(slots.due) == 0 && len(current.Updating()) > 0 {
		return waits, nil
	}
	deferring, err := r.checkOperatorGates(ctx, stage, &slots)
	if err != nil {
		return nil, err
	}
	closed, err := r.checkGates(ctx, stage)
	if err != nil {
		return nil, err
	}
	paused := current.Deferred || len(closed) > 0
	if paused {
		slots.due = slots.due[:slots.begun]
	}

	// Before a run rests, the workloads must have come through its last change.
	if len(slots.due) > 0 || (current.Deferred && current.Acted()) {
		working, err := r.runSteps(ctx, next, slots, paused, drainUntil)
		if err != nil {
			return nil, err
		}
		waits = append(waits, working...)
	}
	gates := slices.Concat(deferring, closed)
	if current.Deferred && waits.Only(run.ForGate) && len(current.Updating()) == 0 {
		return r.rest(ctx, gates)
	}
	return append(gates, waits...), nil
}

func (r *Reconciler) runSteps(ctx context.Context, next planned, slots slots, paused bool, drainUntil func() time.Time) (run.Waits, error) {
	if next.partial && len(slots.due) > 0 && slots.due[0].Kind == plan.ControlPlane {
		return nil, errNeedsCompleteRead
	}
	workloads, err := r.lookAtWorkloads(ctx, next)
	if err != nil {
		return nil, err
	}
	runner := stageRunner{executors: r.Executors, session: &step.Session{
		Plan:      next.input,
		Stage:     next.plan.Stages[0],
		Paused:    paused,
		State:     r.State,
		Record:    r.Record,
		Save:      r.Save,
		Kube:      next.view.Kube,
		Workloads: workloads,
		Notify:    r.Notify,
		Now:       r.Now,
		Log:       r.Log,
	}}
	err = runner.run(ctx, next.plan, slots, drainUntil)
	waits := slices.Concat(workloads.Waits(), runner.waits)
	if current := r.Record.Run; current.Deferred && waits.Only(run.ForGate) {
		waits = append(waits, workloads.Settling(current)...)
	}
	return waits, err
}

// stageRunner is one invocation's work on a stage. Its steps name the nodes to drain, and all of
// those are then drained together.
type stageRunner struct {
	executors step.Executors
	session   *step.Session

	waits   run.Waits
	batches []step.Batch
}

func (s *stageRunner) run(ctx context.Context, p plan.Plan, slots slots, drainUntil func() time.Time) error {
	if err := s.checkRecovery(ctx, slots.due[:slots.begun]); err != nil {
		return err
	}
	due := admit(slots, s.session.Workloads, s.session.Record.Run)
	if len(due) == 0 {
		return nil
	}
	if err := s.session.Workloads.BeforeSteps(ctx, s.session.Plan, due[slots.begun:]); err != nil {
		return err
	}
	if err := s.session.Prepare(ctx, p); err != nil {
		return err
	}
	for _, next := range due {
		if err := s.reconcile(ctx, next); err != nil {
			return notReached(next, err)
		}
	}
	if len(due) > slots.begun { // The gates have let a step start.
		if err := s.raiseAhead(ctx, slots.next); err != nil {
			return err
		}
	}
	return s.explainStuck(ctx, due, s.drain(ctx, drainUntil))
}

// raiseAhead spares the rolls that come next the wait for their raise.
func (s *stageRunner) raiseAhead(ctx context.Context, steps []plan.Step) error {
	for _, next := range steps {
		raiser, raises := s.executors[next.Kind].(step.Raiser)
		if !raises {
			continue
		}
		op := s.session.Record.Run.Operation(s.session.Stage.Name, next)
		if err := raiser.RaiseAhead(ctx, step.Input{Session: s.session, Step: next}, op); err != nil {
			return notReached(next, err)
		}
	}
	return nil
}

func (s *stageRunner) reconcile(ctx context.Context, next plan.Step) error {
	executor := s.executors[next.Kind]
	noAccess := s.session.Plan.NoAccess
	if noAccess != "" && len(executor.Permissions(s.session.Plan, next)) > 0 {
		return failure.New(failure.InvalidRequest, "%s; %s", noAccess, observe.AccessFix(noAccess))
	}
	op := s.session.Record.Run.Operation(s.session.Stage.Name, next)
	result, err := executor.Reconcile(ctx, step.Input{Session: s.session, Step: next}, op)
	s.waits = append(s.waits, result.Waits...)
	if len(result.Drain) > 0 {
		s.batches = append(s.batches, step.Batch{Step: next, Operation: op, Nodes: result.Drain})
	}
	return err
}

func (s *stageRunner) drain(ctx context.Context, until func() time.Time) error {
	if len(s.batches) == 0 {
		return nil
	}
	progress, err := s.session.Drain(ctx, s.batches, until())
	if err != nil {
		return err
	}
	if progress.Active {
		s.waits = append(s.waits, run.NewWait(run.ForNodes, run.AtOnce, "pods to move"))
	}
	for _, waiting := range progress.Waiting {
		s.waits = append(s.waits, run.NewWait(run.ForNodes, run.Soon, "%s", waiting))
	}

	for _, b := range s.batches {
		var drained []*cluster.Node
		for _, n := range b.Nodes {
			if slices.Contains(progress.Drained, n) {
				drained = append(drained, n)
			}
		}
		result, err := s.executors[b.Step.Kind].AfterDrain(ctx, step.Input{Session: s.session, Step: b.Step}, b.Operation, drained)
		if err != nil {
			return notReached(b.Step, err)
		}
		s.waits = append(s.waits, result.Waits...)
	}
	return nil
}

func notReached(s plan.Step, err error) error {
	return fmt.Errorf("%s did not reach %s: %w", s.Object, s.To, err)
}
