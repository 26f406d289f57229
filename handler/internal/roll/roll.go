// Package roll replaces the instances of a self-managed Auto Scaling group in place.
//
// roll.go has the order of a roll. Every temporary change is first noted in a tag on the group,
// so that undo.go needs nothing else.
package roll

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Roll replaces one group's outdated instances. Each invocation calls Advance, drains the nodes
// that it names, and hands those that are empty to Retire.
type Roll struct {
	Client      asg.Client
	Kube        *kube.Client
	Group       *cluster.ScalingGroup
	Target      plan.ScalingTarget
	Surge       spec.Surge
	JoinTimeout time.Duration
	// Force drains a node even if its pods seem to have nowhere to go.
	Force bool
	// Paused begins no further drain.
	Paused bool
	// Surplus is what an earlier roll had to leave behind.
	Surplus run.Surplus
	Layout  drain.Layout
	// Nodes are all of the cluster's.
	Nodes []*cluster.Node
	Now   time.Time
	Token func(parts ...string) string
	// Operation keeps, between invocations, since when the group has been short of nodes.
	Operation *run.Operation

	*capacityTracker
	// old have to go, and fresh are the others.
	old, fresh []*cluster.Instance
}

// Status is where a roll stands.
type Status struct {
	Done bool
	// Left is the surge that a roll which is done could not take off.
	Left run.Surplus
	// Drain lists the nodes to drain now.
	Drain   []*cluster.Node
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
		r.taintOldNodes,
	} {
		if waiting, err := step(ctx); err != nil || waiting != "" {
			return Status{Waiting: waiting}, err
		}
	}
	toDrain, waiting, err := r.toDrain(ctx)
	if err != nil || len(toDrain) > 0 || waiting != "" {
		return Status{Drain: cluster.NodesOf(toDrain), Waiting: waiting}, err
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
	if r.capacityTracker, begun = open(r.Client, r.Group); !begun {
		r.Began = r.Now.Unix()
		if err := r.inherit(ctx, r.Surplus); err != nil {
			return "", err
		}
	}
	active := !slices.Contains(r.Group.Suspended, cluster.AZRebalance) && r.Desired > 0
	r.rollState.Suspended = r.rollState.Suspended || active
	if err := r.save(ctx); err != nil || !active {
		return "", err
	}
	return "", r.Client.SuspendRebalance(ctx, r.Group)
}

func (r *Roll) launchTarget(ctx context.Context) (waiting string, _ error) {
	for _, l := range r.Launches {
		if !r.Target.LaunchedBy(l) {
			if err := point(ctx, r.Client, r.Group, l, r.Target, r.Token); err != nil {
				return "", err
			}
			waiting = "its new launch template version to show"
		}
	}
	if waiting != "" {
		return waiting, nil
	}
	stale, err := r.Client.FlushWarmPool(ctx, r.Group)
	if stale > 0 {
		waiting = "its warm pool to empty"
	}
	r.old = r.Target.Outdated(r.Group)
	r.fresh = cluster.Select(r.Instances, func(i *cluster.Instance) bool { return !slices.Contains(r.old, i) })
	return waiting, err
}

// checkNewcomers stops the roll if what the group launches does not become a node of the right version.
func (r *Roll) checkNewcomers(ctx context.Context) (string, error) {
	for _, i := range cluster.Select(r.old, r.WouldLaunch) {
		if i.Node != nil {
			return "", r.giveUp(ctx, fmt.Sprintf("node %s joined with %s, not %s; give an AMI built for that version", i.Node.Name, i.Version(), r.Target.Version))
		}
	}
	const advice = "check the AMI, its user data and its role's access to the cluster"
	for _, i := range cluster.Select(r.fresh, func(i *cluster.Instance) bool { return !joined(i, r.Layout) && !i.Launched.IsZero() }) {
		if r.newcomer(i) && r.Now.Sub(i.Launched) >= r.JoinTimeout {
			return "", r.giveUp(ctx, fmt.Sprintf("instance %s (%s) did not become a Ready node in %s; %s", i.ID, i.ImageID, minutes(r.JoinTimeout), advice))
		}
	}
	switch {
	case r.short() <= 0 || slices.ContainsFunc(r.Instances, (*cluster.Instance).Draining):
		r.Operation.Progress()
	case r.Operation.Stall(r.Now) >= r.JoinTimeout:
		return "", r.giveUp(ctx, fmt.Sprintf("it has been short of Ready nodes for %s; %s", minutes(r.JoinTimeout), r.lastFailure(ctx, advice)))
	}
	return "", nil
}

// joined is also true of a node that has taken pods and is down for the moment.
func joined(i *cluster.Instance, layout drain.Layout) bool {
	return i.Ready() || len(layout.Movable(i.Node)) > 0
}

func (a *capacityTracker) newcomer(i *cluster.Instance) bool {
	return i.Launched.IsZero() || i.Launched.Unix() >= a.Began
}

// short is the capacity that is asked for and is not there yet.
func (r *Roll) short() int {
	return r.Desired - cluster.Capacity(r.old) - cluster.Capacity(cluster.Select(r.fresh, func(i *cluster.Instance) bool { return joined(i, r.Layout) }))
}

func (r *Roll) giveUp(ctx context.Context, reason string) error {
	r.Failed = true
	if err := r.save(ctx); err != nil {
		return err
	}
	return NotJoined(reason)
}

// lastFailure is Auto Scaling's own account, if it has one, before the advice.
func (r *Roll) lastFailure(ctx context.Context, advice string) string {
	if reason := r.Client.LastFailure(ctx, r.Group); reason != "" {
		return "Auto Scaling says: " + strings.TrimSuffix(reason, ".") + "; fix that and deploy again"
	}
	return advice
}

func minutes(d time.Duration) string { return fmt.Sprintf("%.0f minutes", d.Minutes()) }

func (r *Roll) proven() bool {
	return slices.ContainsFunc(cluster.Select(r.fresh, r.WouldLaunch), (*cluster.Instance).Ready)
}

// surge adds one instance until that has proved itself, and then as many as are allowed.
func (r *Roll) surge(ctx context.Context) (string, error) {
	count := r.Surge.Of(len(r.Instances) - r.SurgeCapacity)
	// A volume needs a new node in its own zone, and only a whole round of launches is sure to bring one.
	if zones := len(r.Zones); zones > 0 && slices.ContainsFunc(cluster.NodesOf(r.old), func(n *cluster.Node) bool { return len(n.Status.VolumesAttached) > 0 }) {
		count = (count + zones - 1) / zones * zones
	}
	if count = min(count, len(r.old)); !r.proven() {
		count = min(count, 1)
	}
	if wanted := cluster.Capacity(r.old[:count]); wanted > r.SurgeCapacity && !r.Paused {
		return "", r.resize(ctx, wanted-r.SurgeCapacity)
	}
	if len(r.old) == 0 {
		return "", r.cancelLaunches(ctx)
	}
	return "", nil
}

// taintOldNodes keeps pods off the old nodes, firmly in the zones where a new node can take them.
func (r *Roll) taintOldNodes(ctx context.Context) (string, error) {
	covered := func(i *cluster.Instance) bool {
		return !r.Surge.None() && slices.ContainsFunc(r.fresh, func(other *cluster.Instance) bool { return other.Zone == i.Zone && other.Ready() })
	}
	if err := r.Kube.Edit(ctx, kube.Taint(corev1.TaintEffectNoSchedule), cluster.NodesOf(cluster.Select(r.old, covered))...); err != nil {
		return "", err
	}
	return "", r.Kube.Edit(ctx, kube.Taint(corev1.TaintEffectPreferNoSchedule), cluster.NodesOf(cluster.Select(r.old, func(i *cluster.Instance) bool { return !covered(i) }))...)
}

// Terminate terminates the group's instances among the drained nodes.
// While more old ones remain than the surge, Auto Scaling replaces each; the last ones repay the surge.
func (r *Roll) Terminate(ctx context.Context, drained []*cluster.Node) error {
	for _, i := range cluster.Select(r.Instances, func(i *cluster.Instance) bool { return slices.Contains(drained, i.Node) }) {
		if err := r.terminateOld(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

func (r *Roll) terminateOld(ctx context.Context, i *cluster.Instance) error {
	r.old = slices.DeleteFunc(r.old, func(other *cluster.Instance) bool { return other == i })
	return r.remove(ctx, i, r.SurgeCapacity >= i.Weight && cluster.Capacity(r.old) < r.SurgeCapacity)
}
