package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// How soon to look again.
const (
	atOnce  = time.Second
	soon    = 6 * time.Second
	later   = 20 * time.Second
	inQueue = 40 * time.Second
)

// hopDue is when a hop may first be over. Most are by twice that.
const hopDue = 8 * time.Minute

// hopSettles is how long EKS may go on refusing updates after a hop.
const hopSettles = time.Minute

// pause is what an invocation has to wait for, other than the run's EKS updates.
type pause struct {
	reasons []string
	delay   time.Duration
}

func (p *pause) add(delay time.Duration, reasons ...string) {
	if reasons = slices.DeleteFunc(reasons, func(r string) bool { return r == "" }); len(reasons) > 0 {
		if len(p.reasons) == 0 || delay < p.delay {
			p.delay = delay
		}
		p.reasons = append(p.reasons, reasons...)
	}
}

func pauseFor(delay time.Duration, reason string) (p pause) {
	p.add(delay, reason)
	return p
}

// converge advances a run: see how its updates went, observe, plan, start what can start.
func (j *job) converge(ctx context.Context, cluster controlplane.Cluster) (Outcome, error) {
	j.Cursor.Run, j.run.Seen = j.run.ID, j.Now()
	if cluster.Doomed() {
		return Outcome{}, failure(ResourceConflict, "cluster %s is %s, so it cannot be upgraded", cluster.Name, cluster.Status)
	}
	ended, err := j.poll(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if queued, err := j.keepSlot(ctx); err != nil || queued != "" {
		return j.wait(ctx, cluster, pauseFor(inQueue, queued), err)
	}
	if j.Cursor.Polling && !ended && len(j.inFlight()) > 0 {
		return j.wait(ctx, cluster, pause{}, nil)
	}
	if refreshing := j.refreshInsights(ctx, cluster); refreshing != "" {
		return j.wait(ctx, cluster, pauseFor(soon, refreshing), nil)
	}

	cluster.Version = j.lease.Version // A hop may just have ended.
	snapshot, err := j.snapshot(ctx, cluster, j.access())
	if err != nil {
		return Outcome{}, err
	}
	next, err := j.plan(ctx, snapshot)
	if err != nil {
		return Outcome{}, err
	}
	j.reap(next)
	if len(next.Stages) == 0 {
		return j.finish(ctx, snapshot)
	}
	if queued, err := j.joinFleet(ctx); err != nil || queued != "" {
		return j.wait(ctx, cluster, pauseFor(inQueue, queued), err)
	}
	if j.outOfTime() {
		return j.wait(ctx, cluster, pauseFor(atOnce, "the next step, "+next.Stages[0].Name), nil)
	}
	p, err := j.advance(ctx, next, snapshot)
	return j.wait(ctx, cluster, p, err)
}

// finish ends a run that has no steps left, once its last change has proved healthy.
func (j *job) finish(ctx context.Context, s plan.Snapshot) (Outcome, error) {
	if len(j.inFlight()) > 0 {
		return j.wait(ctx, s.Cluster, pause{}, nil)
	}
	if j.run.Acted() || j.lease.Marked != nil {
		if _, err := j.tidy(ctx, j.lease.State, tidying{superseded: j.run}); j.retryable(err, stopPatience) {
			return Outcome{}, err
		}
	}
	if baking, err := j.gate(ctx); err != nil || baking != "" {
		j.enterStage("health gate")
		return j.wait(ctx, s.Cluster, pauseFor(later, baking), err)
	}
	if left := j.settling(); left > 0 && !j.outOfTime() {
		return j.wait(ctx, s.Cluster, pauseFor(max(left, atOnce), "the control plane to accept updates again"), nil)
	}
	if err := j.succeedInFleet(ctx); err != nil {
		return Outcome{}, err
	}
	j.record.Targets.Settle(s, j.properties.Nodes)
	j.run.Status, j.run.Operations, j.run.Waiting, j.run.Stage = store.Succeeded, nil, "", ""
	j.remember(j.record)
	return Outcome{Report: j.assess(s, j.properties, j.lease.State, j.record)}, nil
}

// settling is how much longer a run that ends with a hop waits. Without that, EKS could refuse
// the update of the stack's next resource, or its rollback.
func (j *job) settling() time.Duration {
	for _, op := range j.run.Operations {
		if op.Kind == plan.ControlPlane && !op.Ended.IsZero() && !op.Ended.Before(j.run.Changed) {
			return hopSettles - j.Now().Sub(op.Ended)
		}
	}
	return 0
}

func (j *job) enterStage(name string) {
	if j.run.Stage != name {
		j.run.Stage, j.run.StageSince = name, j.Now()
	}
}

// outOfTime stays true for the rest of the invocation, even if the clock steps back as it is set.
func (j *job) outOfTime() bool {
	j.expired = j.expired || j.overdue() || j.Now().Sub(j.run.Started) > j.properties.Timeout()
	return j.expired
}

// wait asks to be called again, unless there was an error or the run is out of time.
func (j *job) wait(ctx context.Context, cluster controlplane.Cluster, p pause, err error) (Outcome, error) {
	if err != nil {
		return Outcome{}, err
	}
	j.Cursor.Polling = len(p.reasons) == 0
	for _, op := range j.inFlight() {
		delay := later
		if op.Kind == plan.Addon || op.Kind == plan.ControlPlane && j.Now().Sub(op.Called) > hopDue && j.Now().Sub(op.Called) < 2*hopDue {
			delay = soon
		}
		p.add(delay, op.String()+" to reach "+op.To)
	}
	j.run.Waiting = oneLine(strings.Join(p.reasons, "; "))

	if !j.outOfTime() {
		return j.again(p.delay, j.run.Waiting), nil
	}
	limit := fmt.Sprintf("TimeoutMinutes (%d) passed", j.properties.TimeoutMinutes)
	if j.overdue() {
		limit = cmp.Or(j.Abort, "the time that CloudFormation gives a custom resource ran out")
	}
	if !j.properties.Continues {
		return Outcome{}, failure(NotStabilized,
			"%s while waiting for %s: deploy again to go on, with more time if need be (see TimeoutMinutes and Continues)", limit, j.run.Waiting)
	}
	j.run.Status = store.HandedOver
	j.remember(j.record)
	report, err := j.fullReport(ctx, cluster)
	return Outcome{Report: report}, err
}
