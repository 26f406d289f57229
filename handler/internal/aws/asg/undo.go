package asg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// Surplus is surge that had to stay because its nodes hold pods. The next roll takes it off,
// provided that nobody has resized the group since.
type Surplus struct {
	Owed    int `json:"owed"`
	Desired int `json:"desired"`
	// Max is the maximum that was left, and MaxBefore the user's.
	Max       int `json:"max"`
	MaxBefore int `json:"maxBefore"`
}

// Describe says what stays, for the resource's Message.
func (s Surplus) Describe(group string) string {
	text := fmt.Sprintf("Auto Scaling group %s keeps %d more than it had, since those nodes hold pods", group, s.Owed)
	if s.Max != s.MaxBefore {
		text += fmt.Sprintf(", and a maximum of %d instead of %d", s.Max, s.MaxBefore)
	}
	return text
}

// Stands reports whether the group is still as the surplus left it.
func (s Surplus) Stands(g *Group) bool { return s.Owed > 0 && s.Desired == g.Desired && s.Max == g.Max }

func (a *account) inherit(ctx context.Context, s Surplus) error {
	if !s.Stands(a.Group) {
		return nil
	}
	if a.Owed = s.Owed; s.Max == s.MaxBefore {
		return nil
	}
	return write(ctx, a.Client, a.Group, maxTag, ceiling{tagFormat, s.MaxBefore, []int{s.Max}})
}

// Undo takes back what a roll did to an inspected group, from its tags alone. It drains nothing.
// The template goes back only if no new node has proved it good.
func (c Client) Undo(ctx context.Context, g *Group, k *kube.Client) (Surplus, error) {
	a, _ := c.open(g)
	var notBack error
	if a.Failed || !slices.ContainsFunc(where(g.Instances, g.current), (*Instance).ready) {
		for _, l := range g.Launches {
			notBack = errors.Join(notBack, c.putBack(ctx, g, l))
		}
	}
	if cloud.Transient(notBack) {
		return Surplus{}, notBack
	}
	if err := a.shed(ctx, k); err != nil {
		return Surplus{}, err
	}
	left, err := a.restore(ctx)
	// The tags wait for a permission that is missing, but not for an old version that is gone.
	if err == nil && (notBack == nil || cloud.Refused(notBack)) {
		err = a.close(ctx)
	}
	return left, errors.Join(notBack, err)
}

// shed gives up the surge that holds no pods, and after a failure the instances that never joined.
func (a *account) shed(ctx context.Context, k *kube.Client) error {
	if err := a.cancelLaunches(ctx); err != nil {
		return err
	}
	newcomers := where(a.Instances, a.newcomer)
	// Those that never joined go first.
	for _, i := range slices.Concat(where(newcomers, func(i *Instance) bool { return !i.ready() }), where(newcomers, (*Instance).ready)) {
		repay := a.Owed >= i.Weight
		if !repay && (!a.Failed || i.ready()) {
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

// Postponed undoes what needs no sight of the nodes, for when Kubernetes cannot be reached. The tags stay.
func (c Client) Postponed(ctx context.Context, g *Group) error {
	a, _ := c.open(g)
	return a.resume(ctx)
}

// cordonIfEmpty looks twice, because the scheduler may place a pod until the cordon is on.
func cordonIfEmpty(ctx context.Context, k *kube.Client, n *kube.Node) (bool, error) {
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
	return true, k.Edit(ctx, kube.Leave, n)
}

// restore lowers the maximum and resumes AZRebalance.
func (a *account) restore(ctx context.Context) (Surplus, error) {
	if err := a.refresh(ctx, a.Group); err != nil {
		return Surplus{}, err
	}
	left := Surplus{Owed: a.Owed, Desired: a.Desired, Max: a.Max, MaxBefore: a.Max}
	if c, noted := read[ceiling](a.Group, maxTag); noted && slices.Contains(c.Ours, a.Max) {
		if left.Max, left.MaxBefore = max(c.Before, a.Desired), c.Before; left.Max != a.Max {
			if err := a.update(ctx, a.Group, &autoscaling.UpdateAutoScalingGroupInput{MaxSize: aws.Int32(int32(left.Max))}); err != nil {
				return left, err
			}
		}
	}
	return left, a.resume(ctx)
}

// close removes the tags. The ledger goes last: while it is there, the others make sense.
func (a *account) close(ctx context.Context) error {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(a.tags)), func(key string) bool { return !strings.HasPrefix(key, tagPrefix) || key == rollTag })
	for _, key := range append(others, rollTag) {
		if err := a.untag(ctx, a.Group, key); err != nil {
			return err
		}
	}
	return nil
}

func (a *account) resume(ctx context.Context) error {
	if !a.ledger.Suspended {
		return nil
	}
	_, err := a.API.ResumeProcesses(ctx, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: &a.Name, ScalingProcesses: []string{azRebalance}})
	if err != nil {
		return fmt.Errorf("resuming %s on %s: %w", azRebalance, a.Name, err)
	}
	return nil
}
