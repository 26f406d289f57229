package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// This file has what differs for a person's request through the CLI.

// narrow fits the work to the part of the plan that a person asked for.
func narrow(work spec.Work, only plan.Only, s situation) (spec.Work, error) {
	if !only.Addons {
		return work, nil
	}
	if s.desired.Version != s.live {
		return work, failure.New(failure.InvalidRequest, "add-ons alone can be brought only to the running %s: use the phase control-plane", s.live)
	}
	work.OtherAddons = true
	for _, override := range s.desired.Addons.Overrides {
		work.Addons = append(work.Addons, override.Name)
	}
	return work, nil
}

// baseline is what a person's properties count as a change from: the stack's, so that the answer is
// the one that a deploy would get, or else the defaults.
func (in *invocation) baseline(state *run.State) spec.Document {
	if record := state.Covering(in.id.Scope); record != nil {
		return record.PropertiesOf(in.LogicalID)
	}
	return spec.Document{"ClusterName": in.id.ClusterName, "Version": in.Desired.Version().String()}
}

// claimManual returns the CLI's own record, unless a stack is working on the cluster.
func (in *invocation) claimManual(state *run.State) (*run.Record, error) {
	if err := in.mustBeIdle(state); err != nil {
		return nil, err
	}
	return in.manualRecord(state), nil
}

// Conflict reports whether an error means that another run is working on the cluster.
func Conflict(err error) bool {
	known, isKnown := errors.AsType[*failure.Error](err)
	return errors.Is(err, store.ErrLeased) || (isKnown && known.Code == failure.ResourceConflict)
}

// Idle fails while a stack is working on the request's cluster.
func Idle(ctx context.Context, cfg Config, req Request) error {
	ctx, in, end := begin(ctx, cfg, req, readBudget)
	defer end()
	state, err := in.peek(ctx)
	return cmp.Or(err, in.mustBeIdle(state))
}

func (in *invocation) mustBeIdle(state *run.State) error {
	for _, record := range state.Records {
		if record.Run.Live(in.Now()) {
			return in.stackIsUpgrading(record)
		}
	}
	return nil
}

// manualRecord starts from the stack's targets, so that both go for the same images.
func (in *invocation) manualRecord(state *run.State) *run.Record {
	if state.Manual == nil {
		state.Manual = run.NewRecord("")
	}
	version := in.Desired.Version()
	record := state.Covering(in.id.Scope)
	if record != nil && record.Targets.Version == version && state.Manual.Targets.Version != version {
		state.Manual.Targets = record.Targets.Clone()
	}
	return state.Manual
}

// Stop ends a request's run and undoes its temporary changes, without waiting for EKS.
func Stop(ctx context.Context, cfg Config, req Request) Outcome {
	ctx, in, end := begin(ctx, cfg, req, workBudget)
	defer end()
	in.Cursor.Stopping = max(in.Cursor.Stopping, int(stopWait.Seconds()))
	return in.announce(ctx, in.stop(ctx))
}
