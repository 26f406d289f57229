package asg

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

const azRebalance = "AZRebalance"

// Roll replaces one group's outdated instances. Each invocation calls Advance, drains the nodes
// that it names, and hands those that are empty to Retire.
type Roll struct {
	Client      Client
	Kube        *kube.Client
	Group       *Group
	Target      Target
	Surge       spec.Surge
	JoinTimeout time.Duration
	// Force drains a node even if its pods seem to have nowhere to go.
	Force bool
	// Paused begins no further drain.
	Paused bool
	// Surplus is what an earlier roll had to leave behind.
	Surplus Surplus
	Layout  drain.Layout
	// Nodes are all of the cluster's.
	Nodes []*kube.Node
	Now   time.Time
	Token func(parts ...string) string
	// ShortSince is when the group last fell short of nodes. The caller keeps it between invocations.
	ShortSince *time.Time

	*account
	// old have to go, and fresh are the others.
	old, fresh []*Instance
}

// Status is where a roll stands.
type Status struct {
	Done bool
	// Left is the surge that a roll which is done could not take off.
	Left Surplus
	// Drain lists the nodes to drain now.
	Drain   []*kube.Node
	Waiting string
}

// NotJoined is a roll whose new instances do not become nodes. Undo then puts the template back.
type NotJoined string

func (n NotJoined) Error() string { return string(n) }

// Advance does all that needs no waiting. This is the order of a roll.
func (r *Roll) Advance(ctx context.Context) (Status, error) {
	for _, step := range []func(context.Context) (waiting string, _ error){
		r.begin,
		r.launchTarget,
		r.checkNewcomers,
		r.surge,
		r.steer,
	} {
		if waiting, err := step(ctx); err != nil || waiting != "" {
			return Status{Waiting: waiting}, err
		}
	}
	victims, waiting, err := r.victims(ctx)
	if err != nil || len(victims) > 0 || waiting != "" {
		return Status{Drain: nodesOf(victims), Waiting: waiting}, err
	}
	left, err := r.restore(ctx)
	if err == nil {
		err = r.close(ctx)
	}
	return Status{Done: err == nil, Left: left}, err
}

// begin opens the ledger, and suspends the process that would terminate nodes undrained.
func (r *Roll) begin(ctx context.Context) (string, error) {
	var begun bool
	if r.account, begun = r.Client.open(r.Group); !begun {
		r.Began = r.Now.Unix()
		if err := r.inherit(ctx, r.Surplus); err != nil {
			return "", err
		}
	}
	active := !slices.Contains(r.Group.Suspended, azRebalance) && r.Desired > 0
	r.ledger.Suspended = r.ledger.Suspended || active
	if err := r.save(ctx); err != nil || !active {
		return "", err
	}
	_, err := r.API.SuspendProcesses(ctx, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: &r.Name, ScalingProcesses: []string{azRebalance}})
	return "", err
}

func (r *Roll) launchTarget(ctx context.Context) (waiting string, _ error) {
	for _, l := range r.Launches {
		if !r.Target.pointed(l) {
			if err := r.Client.point(ctx, r.Group, l, r.Target, r.Token); err != nil {
				return "", err
			}
			waiting = "its new launch template version to show"
		}
	}
	if waiting != "" {
		return waiting, nil
	}
	stale, err := r.Client.flushWarmPool(ctx, r.Group)
	if stale > 0 {
		waiting = "its warm pool to empty"
	}
	r.old = r.Target.Outdated(r.Group)
	r.fresh = where(r.Instances, func(i *Instance) bool { return !slices.Contains(r.old, i) })
	return waiting, err
}

// checkNewcomers stops the roll if what the group launches does not become a node of the right version.
func (r *Roll) checkNewcomers(ctx context.Context) (string, error) {
	for _, i := range where(r.old, r.current) {
		if i.Node != nil {
			return "", r.giveUp(ctx, fmt.Sprintf("node %s joined with %s, not %s; give an AMI built for that version", i.Node.Name, i.Version(), r.Target.Version))
		}
	}
	const advice = "check the AMI, its user data and its role's access to the cluster"
	for _, i := range where(r.fresh, func(i *Instance) bool { return !joined(i, r.Layout) && !i.Launched.IsZero() }) {
		if r.newcomer(i) && r.Now.Sub(i.Launched) >= r.JoinTimeout {
			return "", r.giveUp(ctx, fmt.Sprintf("instance %s (%s) did not become a Ready node in %s; %s", i.ID, i.ImageID, minutes(r.JoinTimeout), advice))
		}
	}
	switch {
	case r.short() <= 0 || slices.ContainsFunc(r.Instances, (*Instance).draining):
		*r.ShortSince = time.Time{}
	case r.ShortSince.IsZero():
		*r.ShortSince = r.Now
	case r.Now.Sub(*r.ShortSince) >= r.JoinTimeout:
		return "", r.giveUp(ctx, fmt.Sprintf("it has been short of Ready nodes for %s; %s", minutes(r.JoinTimeout), r.lastFailure(ctx, advice)))
	}
	return "", nil
}

// joined is also true of a node that has taken pods and is down for the moment.
func joined(i *Instance, layout drain.Layout) bool {
	return i.ready() || len(layout.Movable(i.Node)) > 0
}

func (a *account) newcomer(i *Instance) bool {
	return i.Launched.IsZero() || i.Launched.Unix() >= a.Began
}

// short is the capacity that is asked for and is not there yet.
func (r *Roll) short() int {
	return r.Desired - weight(r.old) - weight(where(r.fresh, func(i *Instance) bool { return joined(i, r.Layout) }))
}

func (r *Roll) giveUp(ctx context.Context, reason string) error {
	r.Failed = true
	if err := r.save(ctx); err != nil {
		return err
	}
	return NotJoined(reason)
}

// lastFailure is Auto Scaling's own account, if it has one.
func (r *Roll) lastFailure(ctx context.Context, otherwise string) string {
	out, err := r.API.DescribeScalingActivities(ctx, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &r.Name, MaxRecords: aws.Int32(10)})
	if err != nil {
		return otherwise
	}
	for _, activity := range out.Activities {
		if activity.StatusCode == types.ScalingActivityStatusCodeFailed {
			return "Auto Scaling says: " + aws.ToString(activity.StatusMessage)
		}
	}
	return otherwise
}

func minutes(d time.Duration) string { return fmt.Sprintf("%.0f minutes", d.Minutes()) }

func (r *Roll) proven() bool {
	return slices.ContainsFunc(where(r.fresh, r.current), (*Instance).ready)
}

// surge adds one instance until that has proved itself, and then as many as are allowed.
func (r *Roll) surge(ctx context.Context) (string, error) {
	count := r.Surge.Of(len(r.Instances) - r.Owed)
	// A volume needs a new node in its own zone, and only a whole round of launches is sure to bring one.
	if zones := len(r.Zones); zones > 0 && slices.ContainsFunc(nodesOf(r.old), func(n *kube.Node) bool { return len(n.Status.VolumesAttached) > 0 }) {
		count = (count + zones - 1) / zones * zones
	}
	if count = min(count, len(r.old)); !r.proven() {
		count = min(count, 1)
	}
	if wanted := weight(r.old[:count]); wanted > r.Owed && !r.Paused {
		return "", r.resize(ctx, wanted-r.Owed)
	}
	if len(r.old) == 0 {
		return "", r.cancelLaunches(ctx)
	}
	return "", nil
}

// steer keeps pods off the old nodes, firmly in the zones where a new node can take them.
func (r *Roll) steer(ctx context.Context) (string, error) {
	covered := func(i *Instance) bool {
		return !r.Surge.None() && slices.ContainsFunc(r.fresh, func(other *Instance) bool { return other.Zone == i.Zone && other.ready() })
	}
	if err := r.Kube.Edit(ctx, kube.Steer(true), nodesOf(where(r.old, covered))...); err != nil {
		return "", err
	}
	return "", r.Kube.Edit(ctx, kube.Steer(false), nodesOf(where(r.old, func(i *Instance) bool { return !covered(i) }))...)
}

// Retire terminates the group's instances among the drained nodes.
// While more old ones remain than the surge, Auto Scaling replaces each; the last ones repay the surge.
func (r *Roll) Retire(ctx context.Context, drained []*kube.Node) error {
	for _, i := range where(r.Instances, func(i *Instance) bool { return slices.Contains(drained, i.Node) }) {
		if err := r.retire(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

func (r *Roll) retire(ctx context.Context, i *Instance) error {
	r.old = slices.DeleteFunc(r.old, func(other *Instance) bool { return other == i })
	return r.remove(ctx, i, r.Owed >= i.Weight && weight(r.old) < r.Owed)
}
