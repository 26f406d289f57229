package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// advance works on as many steps of the plan's first stage as may run, and says what to wait for.
func (j *job) advance(ctx context.Context, p plan.Plan, s plan.Snapshot) (wait pause, err error) {
	stage := p.Stages[0]
	if slices.ContainsFunc(j.inFlight(), func(op *store.Operation) bool { return op.Stage != stage.Name }) {
		return wait, nil // EKS shows a result before the update has ended.
	}
	j.enterStage(stage.Name)
	due := j.due(stage, &wait)

	var baking string
	if stage.Gated && len(due) > 0 {
		if baking, err = j.gate(ctx); err != nil {
			return wait, err
		}
		if wait.add(later, baking); baking != "" {
			due = slices.DeleteFunc(due, func(step plan.Step) bool { return !j.driving(step) })
		}
	}
	if len(due) == 0 {
		return wait, nil
	}

	shift := &shift{job: j, plan: p, Snapshot: s, paused: baking != "", wait: &wait}
	if err := shift.prepare(ctx); err != nil {
		return wait, err
	}
	for _, step := range due {
		op := j.operation(stage, step)
		if step.Kind.ByEKS() {
			err = shift.start(ctx, op)
		} else {
			err = shift.drive(ctx, op, step)
		}
		if err != nil {
			return wait, fmt.Errorf("%s did not reach %s: %w", step.Object, step.To, err)
		}
	}
	return wait, shift.drain(ctx)
}

// due lists the steps to work on: of each object's only the first, and no more than the stage's limit.
// Others' updates count against that limit too.
func (j *job) due(stage plan.Stage, wait *pause) (due []plan.Step) {
	occupied := map[plan.Object]bool{}
	for _, op := range j.inFlight() {
		occupied[op.Object] = true
	}
	driving := 0
	for _, step := range slices.CompactFunc(slices.Clone(stage.Steps), func(a, b plan.Step) bool { return a.Object == b.Object }) {
		switch {
		case occupied[step.Object]:
		case j.driving(step):
			due, driving = slices.Insert(due, driving, step), driving+1
		case step.Busy:
			occupied[step.Object] = true
			wait.add(later, "EKS to finish its work on "+step.Object.String())
		default:
			due = append(due, step)
		}
	}
	return due[:min(len(due), max(driving, stage.Limit-len(occupied)))]
}

// driving reports whether the step is one of our own that has begun.
func (j *job) driving(step plan.Step) bool {
	op := j.findOperation(step)
	return op != nil && !op.Began.IsZero() && op.Ended.IsZero()
}

// reap ends the steps of our own that the plan no longer has.
func (j *job) reap(p plan.Plan) {
	for _, op := range j.run.Operations {
		remains := slices.ContainsFunc(p.Steps(op.Kind), func(step plan.Step) bool { return j.findOperation(step) == op })
		if !op.Began.IsZero() && op.Ended.IsZero() && !op.InFlight() && !remains {
			j.ended(op, j.lease.State, j.record)
		}
	}
}

// gate says what the health gate still waits for. It fails while an alarm is firing.
func (j *job) gate(ctx context.Context) (waiting string, _ error) {
	gate := j.properties.HealthGate
	found, err := j.health.Check(ctx, gate.Alarms)
	if firing := found.Waive(j.properties.Preflight.Waive).Err(); firing != nil {
		err = failure(NotStabilized, "the health gate stopped the run: %s", firing)
	}
	if j.Now().Sub(j.run.Changed) < gate.Bake() {
		waiting = fmt.Sprintf("the last change to bake for %d minutes", gate.BakeMinutes)
	}
	return waiting, err
}
