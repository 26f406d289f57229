package asg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
)

// account is a group and its ledger. Capacity is only ever changed by a difference, and instances
// are terminated by ID, so that what others do to the group meanwhile stands.
type account struct {
	Client
	*Group
	ledger
}

// open reads the ledger, and settles what an invocation that died had intended.
func (c Client) open(g *Group) (a *account, found bool) {
	a = &account{Client: c, Group: g}
	a.ledger, found = read[ledger](g, rollTag)
	if len(a.Resizing) == 2 && g.Desired != a.Resizing[0] {
		a.Owed += a.Resizing[1] - a.Resizing[0]
	}
	if a.Repaying != "" && !slices.ContainsFunc(g.Instances, func(i *Instance) bool { return i.ID == a.Repaying }) {
		a.Owed -= a.Weight
	}
	a.Format, a.Resizing, a.Repaying, a.Weight = tagFormat, nil, "", 0
	return a, found
}

func (a *account) save(ctx context.Context) error {
	return write(ctx, a.Client, a.Group, rollTag, a.ledger)
}

// resize adds to the desired capacity, lifting the maximum if it is in the way, or takes off it.
// It takes off only what has no instance: Auto Scaling would terminate one undrained.
func (a *account) resize(ctx context.Context, by int) error {
	if err := a.refresh(ctx, a.Group); err != nil {
		return err
	}
	if by < 0 { // An instance may have launched since the group was read.
		by = min(0, max(by, a.filled-a.Desired))
	}
	to := max(a.Desired+by, a.Min)
	if to == a.Desired {
		return nil
	}
	in := &autoscaling.UpdateAutoScalingGroupInput{DesiredCapacity: aws.Int32(int32(to))}
	if to > a.Max {
		c, noted := read[ceiling](a.Group, maxTag)
		if !noted || !slices.Contains(c.Ours, a.Max) {
			c = ceiling{Format: tagFormat, Before: a.Max}
		}
		c.Ours, in.MaxSize = []int{a.Max, to}, in.DesiredCapacity
		if err := write(ctx, a.Client, a.Group, maxTag, c); err != nil {
			return err
		}
	}
	a.Resizing = []int{a.Desired, to}
	if err := a.save(ctx); err != nil {
		return err
	}
	if err := a.update(ctx, a.Group, in); err != nil {
		return err
	}
	a.Owed, a.Desired, a.Max, a.Resizing = a.Owed+to-a.Desired, to, max(a.Max, to), nil
	return a.save(ctx)
}

// cancelLaunches repays with capacity that has no instance yet.
func (a *account) cancelLaunches(ctx context.Context) error {
	if unfilled := min(a.Owed, a.Desired-weight(a.serving())); unfilled > 0 {
		return a.resize(ctx, -unfilled)
	}
	return nil
}

// remove terminates an instance. If it does not repay, Auto Scaling launches another.
func (a *account) remove(ctx context.Context, i *Instance, repay bool) error {
	if repay && a.Desired-i.Weight < a.Min {
		repay, a.Owed = false, max(0, a.Desired-a.Min) // Others have claimed the surge, by raising the minimum.
	}
	if repay {
		a.Repaying, a.Weight = i.ID, i.Weight
	}
	if err := a.save(ctx); err != nil {
		return err
	}
	if err := a.terminate(ctx, i, repay); cloud.HasCode(err, "ValidationError") {
		a.Repaying, a.Weight = "", 0 // It may be gone all the same, which has repaid nothing.
		return errors.Join(err, a.save(ctx))
	} else if err != nil {
		return err
	}
	a.Instances = slices.DeleteFunc(a.Instances, func(other *Instance) bool { return other == i })
	a.Owed, a.Desired, a.Repaying, a.Weight = a.Owed-a.Weight, a.Desired-a.Weight, "", 0
	return a.save(ctx)
}

func (c Client) terminate(ctx context.Context, i *Instance, decrement bool) error {
	_, err := c.API.TerminateInstanceInAutoScalingGroup(ctx,
		&autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: &i.ID, ShouldDecrementDesiredCapacity: &decrement},
		func(o *autoscaling.Options) { o.RetryMaxAttempts = 1 }, // It takes no token, so only a fresh look may repeat it.
	)
	if cloud.HasCode(err, "ValidationError", "ScalingActivityInProgress") {
		err = cloud.Passing(err) // The instance or the group changed since it was read.
	}
	if err != nil {
		return fmt.Errorf("terminating instance %s: %w", i.ID, err)
	}
	return nil
}

func (c Client) update(ctx context.Context, g *Group, in *autoscaling.UpdateAutoScalingGroupInput) error {
	in.AutoScalingGroupName = &g.Name
	_, err := c.API.UpdateAutoScalingGroup(ctx, in)
	if cloud.HasCode(err, "ScalingActivityInProgress") {
		err = cloud.Passing(err)
	}
	if err != nil {
		return fmt.Errorf("updating Auto Scaling group %s: %w", g.Name, err)
	}
	return nil
}

// Empty scales a drained group to zero for good. A maximum of zero keeps autoscalers from filling it again.
func (c Client) Empty(ctx context.Context, g *Group) error {
	zero := aws.Int32(0)
	if g.Max > 0 {
		// Terminating by ID first would be simpler, but Auto Scaling would replace what the minimum asks for.
		return c.update(ctx, g, &autoscaling.UpdateAutoScalingGroupInput{MinSize: zero, MaxSize: zero, DesiredCapacity: zero})
	}
	for _, i := range g.serving() {
		if err := c.terminate(ctx, i, false); err != nil { // These are protected from scale-in.
			return err
		}
	}
	return nil
}
