package upgrade

import (
	"context"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/gate"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// This file is a long wait. A run is deferred as soon as an operator's gate is closed, rests once
// the work that had begun has ended, and wakes when those gates are all open.

// checkOperatorGates takes out of the slots the steps that have to wait while others go on.
// If none may go on, the run is deferred.
func (r *Reconciler) checkOperatorGates(ctx context.Context, stage plan.Stage, s *slots) (run.Waits, error) {
	current := r.Record.Run
	if len(s.due) == 0 {
		current.Defer(false)
		return nil, nil
	}
	stage.Steps = s.due
	waits, err := askGates(r.OperatorGates, func(g gate.Gate) (*run.Wait, error) { return g.Check(ctx, current, stage) })
	if err != nil {
		return nil, err
	}
	current.Defer(slices.ContainsFunc(waits, func(w run.Wait) bool { return len(w.Only) == 0 }))
	for _, wait := range waits {
		s.skip(wait.Only)
	}
	return waits, nil
}

// rest gives back the temporary changes of a deferred run that has nothing under way.
func (r *Reconciler) rest(ctx context.Context, closed run.Waits) (run.Waits, error) {
	current := r.Record.Run
	failed, err := r.giveBack(ctx)
	if err != nil {
		return nil, err
	}
	current.Rest()
	closed[0].After = run.AtOnce // Poll may find that the wait is too long.
	return append(closed, failed...), nil
}

// giveBack returns a wait if something could not be undone.
func (r *Reconciler) giveBack(ctx context.Context) (run.Waits, error) {
	if !r.Record.Run.Acted() && len(r.State.Raised) == 0 {
		return nil, nil
	}
	if err := r.GiveBack(ctx); err != nil || r.State.NotUndone == "" {
		return nil, err
	}
	return run.Waits{run.NewWait(run.ForUndo, run.Rarely, "another try to give back its temporary changes (%s)", r.State.NotUndone)}, nil
}

// pollOperatorGates wakes a resting run, or says what it still waits for.
func (r *Reconciler) pollOperatorGates(ctx context.Context) (run.Waits, error) {
	current := r.Record.Run
	if !current.Resting {
		return nil, nil
	}
	waits, err := askGates(r.OperatorGates, func(g gate.Gate) (*run.Wait, error) { return g.Poll(ctx, current) })
	switch {
	case err != nil:
		return nil, err
	case len(waits) == 0:
		current.Wake(r.Now())
	case r.State.NotUndone != "":
		failed, err := r.giveBack(ctx)
		return append(waits, failed...), err
	}
	return waits, nil
}
