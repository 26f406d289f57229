package engine

import (
	"context"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fleet"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

func (in *invocation) fleet(name string) fleet.Client {
	return fleet.Client{Table: in.Table, Name: name}
}

// joinFleet asks for a slot, now that the run is known to have something to change.
func (j *job) joinFleet(ctx context.Context) (waiting string, _ error) {
	if j.run.Fleet != "" || j.properties.Fleet.Name == "" {
		return "", nil
	}
	j.run.Fleet, j.run.Queued = j.properties.Fleet.Name, true
	return j.acquire(ctx)
}

// keepSlot renews the run's slot or its place in the queue. After a wait, preflight runs again.
func (j *job) keepSlot(ctx context.Context) (waiting string, err error) {
	if j.run.Fleet == "" {
		return "", nil
	}
	queued := j.run.Queued
	if waiting, err = j.acquire(ctx); queued && !j.run.Queued && !j.run.Acted() {
		j.run.Checked, j.run.Refreshed = false, time.Time{}
	}
	return waiting, err
}

func (j *job) acquire(ctx context.Context) (waiting string, err error) {
	settings := j.properties.Fleet
	request := fleet.Request{Cluster: j.id.ClusterName, Limit: settings.MaxConcurrent, Since: j.run.Started, Busy: j.busy}
	if j.run.Queued && settings.Canary != "" && settings.Canary != j.id.ClusterName {
		canary, err := j.Table.Read(ctx, settings.Canary)
		if err != nil {
			return "", err
		}
		request.Behind = !canary.CompleteAt(j.properties.Version, !j.run.Work.Downgrade, j.id.Scope)
	}
	if waiting, err = j.fleet(j.run.Fleet).Acquire(ctx, request); err != nil {
		return "", err
	}
	if j.run.Queued = waiting != ""; j.run.Queued {
		j.enterStage("fleet queue")
	}
	if request.Behind {
		waiting += ": cluster " + settings.Canary + " is not Complete at " + j.properties.Version.String()
	}
	return waiting, nil
}

// busy reports whether an update that some run started on another cluster is still going.
func (j *job) busy(ctx context.Context, cluster string) (bool, error) {
	state, err := j.Table.Read(ctx, cluster)
	if err != nil {
		return false, err
	}
	updates := j.updates
	updates.Cluster = cluster
	for _, record := range state.All() {
		if record.Run == nil {
			continue
		}
		for _, op := range slices.DeleteFunc(record.Run.Operations, func(op *store.Operation) bool { return op.Called.IsZero() || !op.Ended.IsZero() }) {
			if u, err := updateOf(ctx, updates, op); u.Running || err != nil && !cloud.Missing(err) {
				return true, err
			}
		}
	}
	return false, nil
}

func (j *job) succeedInFleet(ctx context.Context) error {
	if j.properties.Fleet.Name == "" {
		return nil
	}
	return j.fleet(j.properties.Fleet.Name).Succeed(ctx, j.id.ClusterName)
}

// leaveFleet ends an unsuccessful run's part in its fleet. It halts the fleet if it had a slot, or is the canary.
func (in *invocation) leaveFleet(ctx context.Context, run *store.Run, reason string) error {
	p, _ := spec.Parse(run.Properties) // With none, there is no fleet.
	hadSlot := run.Fleet != "" && !run.Queued
	canary := p.Fleet.Canary == in.id.ClusterName && run.Fleet == ""
	if run.LeftFleet || p.Fleet.Name == "" || run.Fleet == "" && !canary {
		return nil
	}
	if !hadSlot && !canary {
		reason = ""
	}
	err := in.fleet(p.Fleet.Name).Abandon(ctx, in.id.ClusterName, oneLine(reason))
	run.LeftFleet = err == nil
	return err
}
