// Package unavailable gives a managed group back the maxUnavailable that was raised for its roll.
// It goes by the group's tag and its list of updates, so it needs no record of the raise.
package unavailable

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// listedWithin is how long EKS may take to list an update that it has accepted.
const listedWithin = 30 * time.Second

// Restorer undoes the raises in one cluster.
type Restorer struct {
	Groups  nodegroup.Client
	Updates update.Client
	Now     func() time.Time
}

// Restoring is the error for a group that needs another look soon.
type Restoring struct {
	Group string
	// Obstacle is what EKS last said against it, if anything.
	Obstacle string
}

func (r Restoring) Error() string {
	text := "EKS has yet to restore the maxUnavailable of node group " + r.Group
	if r.Obstacle != "" {
		text += " (" + r.Obstacle + ")"
	}
	return text
}

// Wait completes the sentence "waiting for …".
func (r Restoring) Wait() string {
	return "node group " + r.Group + " to have its own maxUnavailable again"
}

// RestoreAll is Restore for each group that the state knows of. One failure does not stop the others.
func (r Restorer) RestoreAll(ctx context.Context, state *run.State) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(state.Raised)) {
		errs = append(errs, r.Restore(ctx, state, name))
	}
	return errors.Join(errs...)
}

// Restore takes the undo of one raise as far as it goes without waiting, and returns Restoring until it is done.
// EKS refuses it while the group rolls, which may take hours. That is no error: the state gets a leftover.
func (r Restorer) Restore(ctx context.Context, state *run.State, name string) error {
	// Updates first: the group then shows the result of every one that had ended.
	history, err := r.Updates.History(ctx, update.Subject{Nodegroup: name})
	if err != nil && !cloud.Missing(err) {
		return fmt.Errorf("node group %s: %w", name, err)
	}
	g, err := r.Groups.Describe(ctx, name)
	if err != nil {
		return err
	}
	raise, err := g.ReadRaise()
	if err != nil {
		return err
	}

	var running update.Update
	if i := slices.IndexFunc(history, func(u update.Update) bool { return u.Running }); i >= 0 {
		running = history[i]
	}
	if g.Raised() && running.ChangesVersion() {
		state.LeaveRaise(name, raise)
		return nil
	}
	state.TakeBackRaise(name)
	switch {
	case g.RaiseTag == "":
	case running.Running && !running.ChangesVersion(): // The raise, its undo, or someone else's setting.
		return Restoring{Group: name}
	case g.Raised():
		return r.lower(ctx, g, raise.Before, history)
	case r.Now().Sub(time.Unix(raise.Asked, 0)).Abs() < listedWithin: // The raise may yet come.
		return Restoring{Group: name}
	default: // The setting is the old one, or someone else's.
		if err := r.Groups.Untag(ctx, g, cluster.MaxUnavailableTag); err != nil {
			return err
		}
	}
	state.ForgetRaise(name)
	return nil
}

// lower starts the update. Its token comes from the group's updates so far, so a repeated call
// finds the same update, and one that failed is followed by a new one.
func (r Restorer) lower(ctx context.Context, g cluster.ManagedGroup, to cluster.Unavailable, history []update.Update) error {
	waiting := Restoring{Group: g.Name}
	if len(history) > 0 && !history[0].ChangesVersion() {
		waiting.Obstacle = history[0].Failure
	}
	var ids []string
	for _, u := range history {
		ids = append(ids, u.ID)
	}
	slices.Sort(ids)
	_, err := r.Groups.SetUnavailable(ctx, g, to, run.Token(append(ids, g.ARN, g.RaiseTag)...))
	switch {
	case cloud.Busy(err):
		waiting.Obstacle = cloud.Explain(err)
	case err != nil:
		return fmt.Errorf("restoring maxUnavailable %s of node group %s: %w", to, g.Name, err)
	}
	return waiting
}
