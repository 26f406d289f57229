package engine

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// job is an invocation that goes forward, inside the lease.
type job struct {
	*invocation
	properties spec.Properties
	lease      *store.Lease
	record     *store.Record
	// run is nil until the request is known to have one.
	run *store.Run
}

// forward serves a valid request whose stack, if it has one, is going forward.
func (in *invocation) forward(ctx context.Context, properties spec.Properties, state stack.State) (o Outcome) {
	err := in.leased(ctx, func(lease *store.Lease) error {
		j := &job{invocation: in, properties: properties, lease: lease}
		err := in.guard(func() (err error) {
			o, err = j.step(ctx, state)
			return err
		})
		if err != nil && !in.retryable(err, workPatience) {
			j.fail(asFailure(err))
		}
		return err
	})
	switch {
	case in.retryable(err, workPatience):
		return in.retry(err)
	case err != nil:
		return Outcome{Failure: asFailure(err)}
	case o.Again != nil:
		o.Again.Cursor.Trouble = 0
	}
	return o
}

// step finds the request's run, or decides whether it needs one, and advances it.
func (j *job) step(ctx context.Context, state stack.State) (_ Outcome, err error) {
	if j.record, err = j.claim(ctx, j.lease.State); err != nil {
		return Outcome{}, err
	}
	j.record.LastRequest = j.change()
	request := digest(j.StackID, j.LogicalID, state.Since.String(), fingerprint(j.properties))
	if j.run, err = j.ownRun(request); err != nil {
		return Outcome{}, err
	}

	cluster, err := j.cluster(ctx, j.lease.State)
	switch {
	case cloud.Missing(err):
		return Outcome{}, failure(InvalidRequest, "there is no cluster %s in this account and region: check ClusterName", j.id.ClusterName)
	case err != nil:
		return Outcome{}, err
	case j.run != nil && j.run != j.record.Run:
		return Outcome{}, failure(ResourceConflict, "cluster %s was replaced during the upgrade: deploy again", j.id.ClusterName)
	case j.run == nil:
		if err := j.begin(request, cluster); err != nil {
			return Outcome{}, err
		}
	}

	if j.run == nil || j.run.Status == store.Succeeded {
		report, err := j.quickReport(ctx, cluster)
		return j.succeed(report), err
	}
	j.Cursor.Run = j.run.ID
	return j.converge(ctx, cluster)
}

// ownRun is the recorded run if an earlier invocation of this request began it.
// If that run failed, so does this invocation: a repeat must not be a second attempt.
func (j *job) ownRun(request string) (*store.Run, error) {
	run := j.record.Run
	if run == nil {
		return nil, nil
	}
	// Outside a stack, nothing but the cursor tells a repeat from a new attempt.
	repeat := run.Request == request && (j.StackID != "" || run.Status == store.Running)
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

// begin consults the decision table, and starts a run if there is work.
func (j *job) begin(request string, cluster controlplane.Cluster) error {
	s := situation{create: j.Create, previous: j.previous(), desired: j.properties, live: cluster.Version}
	last := j.record.Run
	switch {
	case last == nil && j.Cursor.Run != "":
		s.unfinished.CatchUp = j.Create // The record was lost under a run, which a Create's properties do not show.
	case last == nil || last.Status == store.Succeeded || last.Status == store.Stopped:
	case last.Properties == fingerprint(s.previous), j.Create && j.record.Targets.Version == s.desired.Version:
		// After a rollback the previous properties are no longer the failed run's, so it
		// is not resumed even if that rollback could not reach the table to stop it.
		s.unfinished = last.Work
		s.unfinished.Upgrade = last.Work.Upgrade && s.previous.Version == s.desired.Version
	}
	work, err := decide(s)
	if err != nil || work.None() {
		return err
	}

	j.run = &store.Run{
		ID: rand.Text(), Request: request, LogicalID: j.LogicalID, Properties: fingerprint(j.properties),
		Work: work, Started: j.now(), Status: store.Running,
	}
	j.record.Run, j.record.Complete = j.run, nil
	j.record.Targets.Retain(j.properties)
	j.Cursor.Polling = false
	j.log.Info("run started", "run", j.run.ID, "from", cluster.Version, "to", j.properties.Version, "work", work)
	return nil
}

// previous is the last valid properties. Invalid ones, which a stack keeps after a failure
// with rollback disabled, never matter.
func (j *job) previous() spec.Properties {
	if j.Create {
		return j.properties
	}
	for _, doc := range []spec.Document{j.Previous, j.record.Resources[j.nameIn(j.record)]} {
		if p, err := spec.Parse(doc); err == nil {
			return p
		}
	}
	return j.properties
}

func (j *job) succeed(report Report) Outcome {
	j.remember(j.record)
	if j.run != nil {
		j.run.Status, j.run.Operations = store.Succeeded, nil
	}
	return Outcome{Report: report}
}

// fail records the end of the run. A Create that changed nothing leaves no record,
// because no Delete follows a Create that fails in its first invocation.
func (j *job) fail(f *Failure) {
	if j.run != nil && j.run.Status == store.Running {
		j.run.Status, j.run.Code, j.run.Reason = store.Failed, string(f.Code), f.Message
	}
	if !j.Create || j.record == nil {
		return
	}
	started := func(op *store.Operation) bool { return !op.Called.IsZero() }
	if run := j.record.Run; run == nil || run.LogicalID != j.LogicalID || !slices.ContainsFunc(run.Operations, started) {
		j.leave(j.lease.State, j.record)
	}
}

// fingerprint is the same for properties that differ only in spelling.
func fingerprint(p spec.Properties) string {
	data, err := json.Marshal(p)
	if err != nil {
		panic(err) // They hold only text and numbers.
	}
	return digest(string(data))
}

// digest is short enough to serve as a request token.
func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(append([]byte(part), 0))
	}
	return hex.EncodeToString(hash.Sum(nil)[:18])
}
