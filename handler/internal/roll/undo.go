package roll

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

func (a *capacityTracker) inherit(ctx context.Context, s run.Surplus) error {
	if !s.StillApplies(a.ScalingGroup) {
		return nil
	}
	if a.SurgeCapacity = s.Capacity; s.Max == s.MaxBefore {
		return nil
	}
	return write(ctx, a.Client, a.ScalingGroup, maxTag, maxSizeChange{tagFormat, s.MaxBefore, []int{s.Max}})
}

// Undo takes back what a roll did to an inspected group, from its tags alone. It drains nothing.
// The template goes back only if no new node has proved it good.
func Undo(ctx context.Context, c asg.Client, k *kube.Client, g *cluster.ScalingGroup) (run.Surplus, error) {
	a, _ := open(c, g)
	var notBack error
	if a.Failed || !slices.ContainsFunc(cluster.Select(g.Instances, g.WouldLaunch), (*cluster.Instance).Ready) {
		for _, l := range g.Launches {
			notBack = errors.Join(notBack, putBack(ctx, c, g, l))
		}
	}
	if cloud.Transient(notBack) {
		return run.Surplus{}, notBack
	}
	if err := a.shed(ctx, k); err != nil {
		return run.Surplus{}, err
	}
	left, err := a.restore(ctx)
	// The tags wait for a permission that is missing, but not for an old version that is gone.
	if err == nil && (notBack == nil || cloud.Refused(notBack)) {
		err = a.close(ctx)
	}
	return left, errors.Join(notBack, err)
}

// shed gives up the surge that holds no pods, and after a failure the instances that never joined.
func (a *capacityTracker) shed(ctx context.Context, k *kube.Client) error {
	if err := a.cancelLaunches(ctx); err != nil {
		return err
	}
	newcomers := cluster.Select(a.Instances, a.newcomer)
	// Those that never joined go first.
	for _, i := range slices.Concat(cluster.Select(newcomers, func(i *cluster.Instance) bool { return !i.Ready() }), cluster.Select(newcomers, (*cluster.Instance).Ready)) {
		repay := a.SurgeCapacity >= i.Weight
		if !repay && (!a.Failed || i.Ready()) {
			continue
		}
		empty, err := cordonIfEmpty(ctx, k, i.Node)
		if err == nil && empty {
			err = a.remove(ctx, i, repay)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// UndoWithoutNodes undoes what needs no sight of the nodes, for when Kubernetes cannot be reached. The tags stay.
func UndoWithoutNodes(ctx context.Context, c asg.Client, g *cluster.ScalingGroup) error {
	a, _ := open(c, g)
	return a.resume(ctx)
}

// cordonIfEmpty looks twice, because the scheduler may place a pod until the cordon is on.
func cordonIfEmpty(ctx context.Context, k *kube.Client, n *cluster.Node) (bool, error) {
	if n == nil {
		return true, nil
	}
	for _, cordon := range []bool{true, false} {
		pods, err := k.Pods(ctx, n.Name)
		if err != nil || len(drain.NewLayout(pods).Movable(n)) > 0 {
			return false, err
		}
		if cordon {
			if err := k.Edit(ctx, kube.Cordon, n); err != nil {
				return false, err
			}
		}
	}
	return true, k.Edit(ctx, kube.MarkTerminating, n)
}

// restore lowers the maximum and resumes AZRebalance.
func (a *capacityTracker) restore(ctx context.Context) (run.Surplus, error) {
	if err := a.refresh(ctx); err != nil {
		return run.Surplus{}, err
	}
	left := run.Surplus{Capacity: a.SurgeCapacity, Desired: a.Desired, Max: a.Max, MaxBefore: a.Max}
	if c, noted := read[maxSizeChange](a.ScalingGroup, maxTag); noted && slices.Contains(c.Ours, a.Max) {
		if left.Max, left.MaxBefore = max(c.Before, a.Desired), c.Before; left.Max != a.Max {
			if err := a.SetMax(ctx, a.ScalingGroup, left.Max); err != nil {
				return left, err
			}
		}
	}
	return left, a.resume(ctx)
}

// close removes the tags. The ledger goes last: while it is there, the others make sense.
func (a *capacityTracker) close(ctx context.Context) error {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(a.Tags)), func(key string) bool { return !strings.HasPrefix(key, cluster.UndoTagPrefix) || key == rollTag })
	for _, key := range append(others, rollTag) {
		if err := a.Untag(ctx, a.ScalingGroup, key); err != nil {
			return err
		}
	}
	return nil
}

func (a *capacityTracker) resume(ctx context.Context) error {
	if !a.rollState.Suspended {
		return nil
	}
	return a.ResumeRebalance(ctx, a.ScalingGroup)
}
