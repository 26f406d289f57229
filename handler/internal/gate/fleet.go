package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fleet"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/step"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

const (
	queueStage = "fleet queue"
	queuePoll  = 40 * time.Second
)

// Fleet keeps a run from changing anything until it has a slot in its fleet.
type Fleet struct {
	properties spec.Properties
	table      store.Table
	updates    update.Client
	now        func() time.Time
}

// NewFleet makes the gate. The engine also tells it how a run ended.
func NewFleet(c Config) Fleet {
	return Fleet{properties: c.Properties, table: c.Table, updates: c.AWS.Updates, now: c.Now}
}

func (f Fleet) client(name string) fleet.Client { return fleet.Client{Table: f.table, Name: name} }

// Poll renews the run's slot or its place in the queue. After a wait, preflight runs again.
func (f Fleet) Poll(ctx context.Context, r *run.Run) (*run.Wait, error) {
	if r.Fleet == "" {
		return nil, nil
	}
	waited := r.Queued
	wait, err := f.acquire(ctx, r)
	if waited && !r.Queued {
		r.RepeatPreflight()
	}
	return wait, err
}

// Check asks for a slot, now that the run is known to have something to change.
func (f Fleet) Check(ctx context.Context, r *run.Run, stage plan.Stage) (*run.Wait, error) {
	if r.Fleet != "" || f.properties.Fleet.Name == "" || stage.Final() {
		return nil, nil
	}
	r.Enqueue(f.properties.Fleet.Name)
	return f.acquire(ctx, r)
}

func (f Fleet) acquire(ctx context.Context, r *run.Run) (*run.Wait, error) {
	p := f.properties
	request := fleet.Request{Cluster: p.ClusterName, Limit: p.Fleet.MaxConcurrent, Since: r.Started, Busy: f.busy}
	followsCanary := p.Fleet.Canary != "" && p.Fleet.Canary != p.ClusterName
	if r.Queued && followsCanary {
		canary, err := f.table.Read(ctx, p.Fleet.Canary)
		if err != nil {
			return nil, err
		}
		request.Behind = !canary.CompleteAt(p.Version, !r.Work.Downgrade, p.Scope)
	}
	waiting, err := f.client(r.Fleet).Acquire(ctx, request)
	if err != nil {
		return nil, err
	}
	if waiting == "" {
		r.TakeSlot()
		return nil, nil
	}
	r.Enqueue(r.Fleet)
	r.EnterStage(queueStage, f.now())
	if request.Behind {
		waiting += fmt.Sprintf(": cluster %s is not Complete at %s", p.Fleet.Canary, p.Version)
	}
	return &run.Wait{Reason: run.ForFleet, Message: waiting, After: queuePoll}, nil
}

// busy reports whether an update that some run started on another cluster is still going.
func (f Fleet) busy(ctx context.Context, clusterName string) (bool, error) {
	state, err := f.table.Read(ctx, clusterName)
	if err != nil {
		return false, err
	}
	updates := update.Client{API: f.updates.API, Cluster: clusterName}
	for _, record := range state.All() {
		if record.Run == nil {
			continue
		}
		for _, op := range record.Run.Unconfirmed() {
			u, err := step.FindUpdate(ctx, updates, op)
			if u.Running || err != nil {
				return true, err
			}
		}
	}
	return false, nil
}

// Succeed frees the cluster's slot, and lifts a halt that it caused.
func (f Fleet) Succeed(ctx context.Context) error {
	if f.properties.Fleet.Name == "" {
		return nil
	}
	return f.client(f.properties.Fleet.Name).Succeed(ctx, f.properties.ClusterName)
}

// Leave ends the part of a run that did not succeed. That halts the fleet if the run had a slot, or is the canary.
func (f Fleet) Leave(ctx context.Context, r *run.Run, reason string) error {
	p := f.properties
	if r.LeftFleet || p.Fleet.Name == "" {
		return nil
	}
	// The others wait for a canary even if it was refused before it asked for a slot.
	if r.Fleet == "" && p.Fleet.Canary != p.ClusterName {
		return nil
	}
	if r.Queued {
		reason = "" // It has changed nothing, so it halts nothing.
	}
	if err := f.client(p.Fleet.Name).Abandon(ctx, p.ClusterName, failure.OneLine(reason)); err != nil {
		return err
	}
	r.LeaveFleet()
	return nil
}
