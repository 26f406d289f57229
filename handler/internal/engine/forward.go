package engine

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"reflect"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// job is an invocation that goes forward, inside the lease.
type job struct {
	*invocation
	properties spec.Properties
	stack      stack.State
	lease      *store.Lease
	record     *store.Record
	// run is nil until the request is known to have one.
	run *store.Run
	// known has the physical IDs in the request's stack. It is nil until first needed.
	known   map[string]string
	expired bool
}

// forward serves a valid request whose stack, if it has one, is going forward.
func (in *invocation) forward(ctx context.Context, properties spec.Properties, state stack.State) (o Outcome) {
	var (
		failed *Failure
		untidy bool
	)
	err := in.leased(ctx, func(lease *store.Lease) error {
		j := &job{invocation: in, properties: properties, stack: state, lease: lease}
		err := in.guard(func() (err error) {
			o, err = j.step(ctx)
			return err
		})
		if err == nil || in.retryable(err, workPatience) {
			return err
		}
		failed = asFailure(err)
		err = j.fail(ctx, failed)
		untidy = len(lease.Leftovers()) > 0
		return err
	})
	switch {
	case failed == nil && in.retryable(err, workPatience), failed != nil && in.retryable(err, stopPatience):
		return in.retry(err)
	case failed != nil:
		return Outcome{Failure: failed, Report: Report{Untidy: untidy}}
	case err != nil:
		return Outcome{Failure: asFailure(err)}
	case o.Again != nil:
		o.Again.Cursor.Trouble = 0
	}
	return o
}

// step finds the request's run, or decides whether it needs one, and advances it.
func (j *job) step(ctx context.Context) (_ Outcome, err error) {
	if j.record, err = j.claim(ctx, j.lease.State); err != nil {
		return Outcome{}, err
	}
	j.correctVersion(j.record)
	j.record.LastRequest = j.change()
	if j.run, err = j.ownRun(); err != nil {
		return Outcome{}, err
	}

	cluster, err := j.existingCluster(ctx)
	switch {
	case err != nil:
		return Outcome{}, err
	case j.run != nil && j.run != j.record.Run:
		return Outcome{}, failure(ResourceConflict, "cluster %s was replaced during the upgrade: deploy again", j.id.ClusterName)
	case j.run == nil:
		return j.open(ctx, cluster)
	case j.run.Status != store.Running: // A repeat of the invocation that ended it.
		report, err := j.fullReport(ctx, cluster)
		return Outcome{Report: report}, err
	}
	return j.converge(ctx, cluster)
}

func (j *job) existingCluster(ctx context.Context) (controlplane.Cluster, error) {
	cluster, err := j.cluster(ctx, j.lease.State)
	if cloud.Missing(err) {
		err = failure(InvalidRequest, "there is no cluster %s in this account and region: check ClusterName", j.id.ClusterName)
	}
	return cluster, err
}

// ownRun is the recorded run if an earlier invocation of this request began it, or the last link of
// a chain left it. If that run failed, so does this invocation: a repeat must not be a second attempt.
func (j *job) ownRun() (*store.Run, error) {
	run := j.record.Run
	if run == nil {
		return nil, nil
	}
	alike := run.StackOperation == j.Cursor.StackOperation && same(run.Properties, j.properties)
	if alike && run.Status == store.HandedOver && run.LogicalID != j.LogicalID {
		run.LogicalID, run.Properties, run.Status, run.Started = j.LogicalID, j.Desired, store.Running, j.Now()
	}
	// Outside a stack, nothing but the cursor tells a repeat from a new attempt.
	repeat := alike && run.LogicalID == j.LogicalID && (j.StackID != "" || run.Status == store.Running)
	switch own := repeat || run.ID == j.Cursor.Run; {
	case j.Cursor.Run != "" && (!own || run.Status == store.Stopped && !repeat):
		return nil, failure(ResourceConflict, "a later request for cluster %s has taken over from this one", j.id.ClusterName)
	case !own || run.Status == store.Stopped:
		return nil, nil
	case run.Status == store.Failed:
		return nil, &Failure{Code(run.Code), run.Reason}
	default:
		return run, nil
	}
}

// open consults the decision table, undoes what a dead run left, and starts a run if there is work.
func (j *job) open(ctx context.Context, cluster controlplane.Cluster) (Outcome, error) {
	work, err := j.work(cluster)
	if err != nil {
		return Outcome{}, err
	}
	if j.unawaited(j.stack) && !work.None() {
		return Outcome{}, failure(InvalidRequest,
			"the stack is deployed in Express mode, which may report success before the upgrade has finished, so nothing was started: deploy in the standard mode")
	}
	if manual := j.lease.Manual; j.Manual == nil && manual != nil && manual.Run.Open() && !work.None() {
		manual.Run.Status = store.Stopped // The stack is the source of truth.
	}
	// A failure to undo is reported. It must not keep every later request from running.
	groups, err := j.tidy(ctx, j.lease.State, tidying{superseded: j.record.Run})
	if j.retryable(err, stopPatience) {
		return Outcome{}, err
	}
	if work.None() {
		report, err := j.quickReport(ctx, cluster, groups)
		if err == nil {
			j.remember(j.record)
		}
		return Outcome{Report: report}, err
	}

	j.run = j.newRun(work)
	j.record.Run, j.record.Complete, j.Cursor.Polling = j.run, nil, false
	j.Log.Info("run started", "run", j.run.ID, "from", cluster.Version, "to", j.properties.Version, "work", work)
	return j.converge(ctx, cluster)
}

func (j *job) newRun(work spec.Work) *store.Run {
	j.record.Targets.Retain(j.properties)
	return &store.Run{
		ID: rand.Text(), StackOperation: j.Cursor.StackOperation, LogicalID: j.LogicalID, Properties: j.Desired,
		Work: work, Started: j.Now(), Status: store.Running,
	}
}

func (j *job) work(cluster controlplane.Cluster) (spec.Work, error) {
	s := situation{create: j.Create, manual: j.Manual != nil, previous: j.previous(), desired: j.properties, live: cluster.Version}
	if !s.manual && !s.create {
		s.recorded = j.record.Resources[j.nameIn(j.record)].Version()
	}
	if s.recorded != 0 && s.recorded != s.previous.Version {
		j.Log.Info("the previous Version is not the recorded one", "previous", s.previous.Version, "recorded", s.recorded)
	}
	switch last := j.record.Run; {
	case last == nil && j.Cursor.Run != "":
		s.unfinished.CatchUp = j.Create // The record was lost under a run, which a Create's properties do not show.
	case last == nil || last.Status == store.Succeeded || last.Status == store.Stopped:
	case same(last.Properties, s.previous), j.Create && j.record.Targets.Version == s.desired.Version:
		// After a rollback the previous properties are no longer the failed run's, so it
		// is not resumed even if that rollback could not reach the table to stop it.
		s.unfinished = last.Work
		if s.previous.Version != s.desired.Version {
			s.unfinished.Upgrade, s.unfinished.Downgrade = false, false
		}
	}
	work, err := decide(s)
	if j.Manual != nil && err == nil {
		return j.Manual.narrow(work, s)
	}
	return work, err
}

// previous is the last valid properties. Invalid ones, which a stack keeps after a failure
// with rollback disabled, never matter.
func (j *job) previous() spec.Properties {
	if j.Create {
		return j.properties
	}
	last := j.record.Resources[j.nameIn(j.record)]
	if j.Manual != nil {
		last = j.baseline(j.lease.State)
	}
	for _, doc := range []spec.Document{j.Previous, last} {
		if p, err := spec.Parse(doc); err == nil {
			return p
		}
	}
	return j.properties
}

// fail records the end of the run, tells its fleet, and undoes its temporary changes: rollback may be disabled.
func (j *job) fail(ctx context.Context, f *Failure) error {
	if j.record == nil {
		return nil
	}
	if j.run != nil && j.run.Status == store.Running {
		j.run.Status, j.run.Code, j.run.Reason = store.Failed, string(f.Code), f.Message
	}
	run := j.record.Run
	ours := run != nil && run.LogicalID == j.LogicalID && run.StackOperation == j.Cursor.StackOperation && run.Status == store.Failed
	var fleetErr, tidyErr error
	if ours {
		j.Cursor.Run = run.ID
		fleetErr = j.leaveFleet(ctx, run, f.Message)
	}
	if ours && (run.Acted() || j.lease.Marked != nil) {
		_, tidyErr = j.tidy(ctx, j.lease.State, tidying{})
		if left := sentences(j.lease.Leftovers()); left != "" {
			f.Message += "." + left
		}
	}
	err := errors.Join(fleetErr, tidyErr)
	// A Create that changed nothing leaves no record, because no Delete follows one that fails in its first invocation.
	if j.Create && (!ours || !run.Acted()) && !j.retryable(err, stopPatience) {
		j.leave(j.lease.State, j.record)
	}
	return err
}

// same reports whether a document asks for the properties, whatever its spelling and its place in a chain.
func same(doc spec.Document, p spec.Properties) bool {
	other, err := spec.Parse(doc)
	other.Continues, other.LowerPolicyGiven = p.Continues, p.LowerPolicyGiven
	return err == nil && reflect.DeepEqual(other, p)
}

// digest is short enough to serve as a request token.
func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(append([]byte(part), 0))
	}
	return hex.EncodeToString(hash.Sum(nil)[:18])
}
