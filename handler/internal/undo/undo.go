// Package undo restores temporary changes. It goes by the tags and annotations on the changed objects,
// so it also works after the table is lost.
package undo

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/clients"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/observe"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// Undoer undoes the temporary changes in one cluster.
type Undoer struct {
	AWS      clients.Set
	Observer observe.Observer
	// Relays are the values of KubernetesRelay to try, after the way that the state has recorded.
	Relays []string
	Now    func() time.Time
}

// Options says how far an undo goes.
type Options struct {
	// Own is a run whose changes are undone even if it is still open.
	Own *run.Run
	// Unrecorded looks into Kubernetes although the state knows of no change there: it was lost, or cannot be read.
	Unrecorded bool
	// EveryGroup looks for a raised maxUnavailable in the managed groups that the state does not name. Unrecorded and Manual do too.
	EveryGroup bool
	// Manual also undoes a person's drains.
	Manual bool
	// Rest is for a run that will go on after a long wait. Karpenter's budgets stay, and so does what roll.Rest leaves.
	Rest bool
}

// Result is what an undo found.
type Result struct {
	// Groups are the self-managed groups, as listed before the undo.
	Groups []*cluster.ScalingGroup
	// LeftTo lists the records of the live runs to which some temporary changes may belong.
	LeftTo []*run.Record
}

// parts is the two kinds of temporary change, each of which only one scope makes.
type parts struct {
	// pools is Karpenter's budgets, for the control plane's sake.
	pools bool
	// nodes is groups, nodes and the components that are scaled during a drain.
	nodes bool
}

// Undo undoes every temporary change that cannot belong to another live run.
// It notes in the state what it failed to undo.
func (u Undoer) Undo(ctx context.Context, state *run.State, options Options) (Result, error) {
	groups, listErr := u.AWS.Scaling.List(ctx)
	result := Result{Groups: groups}
	// known means that the state or a group's tags show a temporary change.
	known := state.Marked != nil || slices.ContainsFunc(groups, (*cluster.ScalingGroup).Changed)
	others, free := u.otherRuns(state, options.Own)
	free.pools = free.pools && !options.Rest
	if known || len(state.Raised) > 0 {
		result.LeftTo = others
	}
	if free == (parts{}) {
		return result, listErr
	}
	if listErr == nil && free.nodes {
		forgetResizedGroups(state, groups)
	}
	var managedErr error
	if free.nodes {
		managedErr = parallel.Guard(func() error { return u.restoreManaged(ctx, state, options) })
	}
	if !known && !options.Unrecorded && !options.Manual {
		if listErr == nil || managedErr != nil { // Otherwise a group may still have its changes.
			state.NotUndone = reason(managedErr)
		}
		return result, errors.Join(listErr, managedErr)
	}

	err := parallel.Guard(func() error { return u.restore(ctx, state, groups, free, options) })
	if !known && !options.Manual && errors.As(err, new(observe.NoAccess)) {
		err = nil // Nothing says that there is a change in Kubernetes, or that we ever had access.
	}
	err = errors.Join(err, listErr)
	if err == nil && len(others) == 0 && !options.Rest {
		state.Marked = nil
	}
	err = errors.Join(err, managedErr)
	state.NotUndone = reason(err)
	return result, err
}

// reason is empty without an error.
func reason(err error) string {
	if err == nil {
		return ""
	}
	return failure.OneLine(cloud.Explain(err))
}

// otherRuns finds the live runs other than the caller's own, and the parts that none of them may be using.
func (u Undoer) otherRuns(state *run.State, own *run.Run) (others []*run.Record, free parts) {
	free = parts{pools: true, nodes: true}
	others = state.LiveRecords(u.Now(), own)
	for _, record := range others {
		free.pools = free.pools && !record.Run.Scope().ControlPlane()
		free.nodes = free.nodes && !record.Run.Scope().Nodes()
	}
	return others, free
}

// forgetResizedGroups drops the surplus of the groups that are gone, or that someone has resized.
func forgetResizedGroups(state *run.State, groups []*cluster.ScalingGroup) {
	listed := cluster.Snapshot{Scaling: groups}
	for name, surplus := range state.Surplus {
		g := listed.ScalingGroup(name)
		if g == nil || (!surplus.StillApplies(g) && !g.Changed()) {
			delete(state.Surplus, name)
		}
	}
}
