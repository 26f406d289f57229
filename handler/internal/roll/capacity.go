package roll

import (
	"context"
	"errors"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// capacityTracker is a group and its ledger. Capacity is only ever changed by a difference, and instances
// are terminated by ID, so that what others do to the group meanwhile stands.
type capacityTracker struct {
	asg.Client
	*cluster.ScalingGroup
	rollState
	// filled is the capacity that had instances at the last refresh.
	filled int
}

// open reads the ledger, and settles what an invocation that died had intended.
func open(c asg.Client, g *cluster.ScalingGroup) (a *capacityTracker, found bool) {
	a = &capacityTracker{Client: c, ScalingGroup: g}
	a.rollState, found = read[rollState](g, rollTag)
	if len(a.Resizing) == 2 && g.Desired != a.Resizing[0] {
		a.SurgeCapacity += a.Resizing[1] - a.Resizing[0]
	}
	if a.Repaying != "" && !slices.ContainsFunc(g.Instances, func(i *cluster.Instance) bool { return i.ID == a.Repaying }) {
		a.SurgeCapacity -= a.Weight
	}
	a.Format, a.Resizing, a.Repaying, a.Weight = tagFormat, nil, "", 0
	return a, found
}

func (a *capacityTracker) save(ctx context.Context) error {
	return write(ctx, a.Client, a.ScalingGroup, rollTag, a.rollState)
}

// refresh reads the sizes again, just before they are written. Others set them too.
func (a *capacityTracker) refresh(ctx context.Context) error {
	now, err := a.Describe(ctx, a.Name)
	if now != nil {
		a.Min = now.Min
		a.Max = now.Max
		a.Desired = now.Desired
		a.filled = cluster.Capacity(now.ActiveInstances())
	}
	return err
}

// resize adds to the desired capacity, lifting the maximum if it is in the way, or takes off it.
// It takes off only what has no instance: Auto Scaling would terminate one undrained.
func (a *capacityTracker) resize(ctx context.Context, by int) error {
	if err := a.refresh(ctx); err != nil {
		return err
	}
	if by < 0 { // An instance may have launched since the group was read.
		by = min(0, max(by, a.filled-a.Desired))
	}
	to := max(a.Desired+by, a.Min)
	if to == a.Desired {
		return nil
	}
	if to > a.Max {
		c, noted := read[maxSizeChange](a.ScalingGroup, maxTag)
		if !noted || !slices.Contains(c.Ours, a.Max) {
			c = maxSizeChange{Format: tagFormat, Before: a.Max}
		}
		c.Ours = []int{a.Max, to}
		if err := write(ctx, a.Client, a.ScalingGroup, maxTag, c); err != nil {
			return err
		}
	}
	a.Resizing = []int{a.Desired, to}
	if err := a.save(ctx); err != nil {
		return err
	}
	if err := a.SetDesired(ctx, a.ScalingGroup, to); err != nil {
		return err
	}
	a.SurgeCapacity, a.Desired, a.Max, a.Resizing = a.SurgeCapacity+to-a.Desired, to, max(a.Max, to), nil
	return a.save(ctx)
}

// cancelLaunches repays with capacity that has no instance yet.
func (a *capacityTracker) cancelLaunches(ctx context.Context) error {
	if unfilled := min(a.SurgeCapacity, a.Desired-cluster.Capacity(a.ActiveInstances())); unfilled > 0 {
		return a.resize(ctx, -unfilled)
	}
	return nil
}

// remove terminates an instance. If it does not repay, Auto Scaling launches another.
func (a *capacityTracker) remove(ctx context.Context, i *cluster.Instance, repay bool) error {
	if repay && a.Desired-i.Weight < a.Min {
		repay, a.SurgeCapacity = false, max(0, a.Desired-a.Min) // Others have claimed the surge, by raising the minimum.
	}
	if repay {
		a.Repaying, a.Weight = i.ID, i.Weight
	}
	if err := a.save(ctx); err != nil {
		return err
	}
	if err := a.Terminate(ctx, i.ID, repay); cloud.HasCode(err, "ValidationError") {
		a.Repaying, a.Weight = "", 0 // It may be gone all the same, which has repaid nothing.
		return errors.Join(err, a.save(ctx))
	} else if err != nil {
		return err
	}
	a.Instances = slices.DeleteFunc(a.Instances, func(other *cluster.Instance) bool { return other == i })
	a.SurgeCapacity, a.Desired, a.Repaying, a.Weight = a.SurgeCapacity-a.Weight, a.Desired-a.Weight, "", 0
	return a.save(ctx)
}
