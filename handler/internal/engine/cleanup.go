package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/review"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/unavailable"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/undo"
)

const cleanupPoll = 2 * time.Second

// Cleanup is a person's request to undo whatever a drain or an abandoned run left.
//
// It never stops an apply that is still working. One read of the table cannot tell such an apply from
// one that was just killed, so Cleanup waits until the run either has another invocation or expires.
type Cleanup struct {
	// Properties give the cluster, and the way to it.
	Properties spec.Document

	// applySeen is the last invocation of the apply that Cleanup waits for, or zero.
	applySeen time.Time
	// waited is how long EKS has had to restore the managed groups.
	waited time.Duration
}

// CleanupProgress is the result of one Step.
type CleanupProgress struct {
	// Again is nil once the cleanup is done.
	Again *Again
	// Left describes the temporary changes that have to stay.
	Left []string
}

// Step undoes the temporary changes, or says what it waits for.
func (c *Cleanup) Step(ctx context.Context, cfg Config) (CleanupProgress, error) {
	ctx, in, end := begin(ctx, cfg, Request{Desired: c.Properties, Manual: &review.Manual{}}, workBudget)
	defer end()

	// The wait needs no lease. An apply that is working would have to compete for it.
	state, err := in.peek(ctx)
	if err != nil {
		return CleanupProgress{}, err
	}
	var progress CleanupProgress
	if progress.Again, err = c.waitForOthers(in, state); progress.Again != nil || err != nil {
		return progress, err
	}

	err = in.leased(ctx, func(lease *store.Lease) (err error) {
		if _, err := in.controlPlane(ctx, lease.State); err != nil {
			return err
		}
		if progress.Again, err = c.waitForOthers(in, lease.State); progress.Again != nil || err != nil {
			return err
		}
		if lease.Manual != nil && lease.Manual.Run.Open() {
			in.stopOpenRun(lease.State, lease.Manual, "it had expired, and a person ran `eks-upgrade cleanup`")
		}
		_, err = in.undo(ctx, lease.State, undo.Options{Manual: true})
		if restoring, ok := errors.AsType[unavailable.Restoring](err); ok && c.waited < restorePatience {
			c.waited += run.Soon
			progress.Again = &Again{Delay: run.Soon, Waiting: restoring.Wait()}
			return nil
		}
		progress.Left = lease.Leftovers()
		return err
	})
	return progress, err
}

// waitForOthers fails if a run is working on the cluster, and asks to wait while that is not known.
func (c *Cleanup) waitForOthers(in *invocation, state *run.State) (*Again, error) {
	if err := in.mustBeIdle(state); err != nil {
		return nil, err
	}
	if state.Manual == nil || !state.Manual.Run.Live(in.Now()) {
		return nil, nil
	}
	seen := state.Manual.Run.Seen
	if !c.applySeen.IsZero() && !seen.Equal(c.applySeen) {
		return nil, failure.New(failure.ResourceConflict,
			"an `eks-upgrade apply` is upgrading cluster %s, so nothing was undone: "+
				"watch it with `eks-upgrade status`, or press Ctrl-C in its terminal, which undoes its temporary changes", in.id.ClusterName)
	}
	c.applySeen = seen
	return &Again{
		Delay: cleanupPoll,
		Waiting: fmt.Sprintf("an `eks-upgrade apply` to continue, or to expire at %s if it was killed",
			seen.Add(run.Expiry).Format(time.RFC3339)),
	}, nil
}
