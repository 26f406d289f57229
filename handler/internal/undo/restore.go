package undo

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/component"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/karpenter"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/roll"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/unavailable"
)

// restore goes on after a failure: that must not keep the rest from being undone.
func (u Undoer) restore(ctx context.Context, state *run.State, groups []*cluster.ScalingGroup, free parts, options Options) error {
	var changed []*cluster.ScalingGroup
	for _, g := range groups {
		if free.nodes && g.Changed() {
			changed = append(changed, g)
		}
	}
	objects, client, err := u.readKubernetes(ctx, state)
	if err != nil {
		return errors.Join(err, u.restoreGroupsPartly(ctx, changed, options))
	}

	var errs []error
	if free.pools {
		for _, pool := range objects.Pools {
			errs = append(errs, karpenter.AllowDrift(ctx, client, pool))
		}
	}
	if free.nodes {
		errs = append(errs, component.RestoreAll(ctx, client, objects.Components))
		errs = append(errs, u.restoreGroups(ctx, client, state, changed, objects.Nodes, options))
		errs = append(errs, u.restoreNodes(ctx, client, objects.Nodes, groups, options.Manual))
	}
	return errors.Join(errs...)
}

// restoreManaged undoes the raises of maxUnavailable, which needs no access to Kubernetes.
func (u Undoer) restoreManaged(ctx context.Context, state *run.State, options Options) error {
	var readErr error
	if options.EveryGroup || options.Unrecorded || options.Manual {
		groups, err := u.Observer.Groups(ctx)
		state.SeeRaises(groups)
		if !cloud.Missing(err) { // The cluster may be gone.
			readErr = err
		}
	}
	if len(state.Raised) > 0 {
		defer u.Observer.Cache.Expire()
	}
	restorer := unavailable.Restorer{Groups: u.AWS.Groups, Updates: u.AWS.Updates, Now: u.Now}
	return errors.Join(readErr, restorer.RestoreAll(ctx, state))
}

// readKubernetes first tries the way that the run used, which needs neither EKS nor the request's properties.
func (u Undoer) readKubernetes(ctx context.Context, state *run.State) (objects cluster.Kubernetes, client *kube.Client, _ error) {
	var connections []run.Connection
	if state.Marked != nil {
		connections = append(connections, *state.Marked)
	}
	controlPlane, err := u.AWS.ControlPlane.Describe(ctx)
	if cloud.Missing(err) {
		return objects, nil, nil
	}
	for _, relay := range u.Relays {
		connection := run.NewConnection(controlPlane, relay)
		if connection.Endpoint != "" && !slices.Contains(connections, connection) {
			connections = append(connections, connection)
		}
	}
	for _, connection := range connections {
		objects, client, err = u.Observer.KubernetesThrough(ctx, connection)
		if err == nil {
			break
		}
	}
	return objects, client, err
}

func (u Undoer) restoreGroups(
	ctx context.Context, client *kube.Client, state *run.State, changed []*cluster.ScalingGroup, nodes []*cluster.Node, options Options,
) error {
	if len(changed) == 0 {
		return nil
	}
	// The run may have changed a launch template since this invocation read it, and the undo may too.
	u.Observer.Cache.Expire()
	defer u.Observer.Cache.Expire()
	if err := u.Observer.Inspect(ctx, changed, nodes); err != nil {
		return errors.Join(err, u.restoreGroupsPartly(ctx, changed, options))
	}
	restore := roll.Undo
	if options.Rest {
		restore = roll.Rest
	}
	var errs []error
	for _, g := range changed {
		surplus, err := restore(ctx, u.AWS.Scaling, client, g)
		errs = append(errs, err)
		if surplus.Capacity > 0 {
			state.Surplus[g.Name] = surplus
		}
	}
	return errors.Join(errs...)
}

// restoreGroupsPartly is for when the groups' nodes or launch templates cannot be read. Their tags stay.
func (u Undoer) restoreGroupsPartly(ctx context.Context, changed []*cluster.ScalingGroup, options Options) error {
	if options.Rest {
		return nil
	}
	var errs []error
	for _, g := range changed {
		errs = append(errs, roll.UndoWithoutNodes(ctx, u.AWS.Scaling, g))
	}
	return errors.Join(errs...)
}

// restoreNodes leaves alone the nodes that are shutting down, which must take no more pods.
func (u Undoer) restoreNodes(ctx context.Context, client *kube.Client, nodes []*cluster.Node, groups []*cluster.ScalingGroup, manual bool) error {
	var changed, terminating []*cluster.Node
	for _, n := range nodes {
		marks := n.Marks()
		keptForPerson := marks.Manual && !manual
		if !n.Changed() || keptForPerson {
			continue
		}
		if marks.Terminating {
			terminating = append(terminating, n)
		} else {
			changed = append(changed, n)
		}
	}
	// A node is marked as terminating just before the call that terminates it, which may never have come.
	selfManaged, selfManagedErr := u.stayingSelfManaged(ctx, terminating, groups)
	managed, managedErr := u.stayingManaged(ctx, terminating)
	staying := slices.Concat(selfManaged, managed)
	return errors.Join(selfManagedErr, managedErr, client.Edit(ctx, kube.Restore, slices.Concat(changed, staying)...))
}

// stayingSelfManaged keeps the nodes whose instances are still in an Auto Scaling group that is not being emptied.
func (u Undoer) stayingSelfManaged(ctx context.Context, nodes []*cluster.Node, groups []*cluster.ScalingGroup) ([]*cluster.Node, error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	if err := u.AWS.Scaling.Inspect(ctx, groups, nodes); err != nil {
		return nil, err
	}
	var staying []*cluster.Node
	for _, g := range groups {
		for _, i := range g.Instances {
			if i.Node != nil && (g.Max > 0 || i.Protected) {
				staying = append(staying, i.Node)
			}
		}
	}
	return staying, nil
}

// stayingManaged keeps the nodes of the managed groups that are not scaled to zero.
func (u Undoer) stayingManaged(ctx context.Context, nodes []*cluster.Node) ([]*cluster.Node, error) {
	byGroup := map[string][]*cluster.Node{}
	for _, n := range nodes {
		if name := n.ManagedGroup(); name != "" {
			byGroup[name] = append(byGroup[name], n)
		}
	}
	var (
		staying []*cluster.Node
		errs    []error
	)
	for _, name := range slices.Sorted(maps.Keys(byGroup)) {
		g, err := u.AWS.Groups.Describe(ctx, name)
		errs = append(errs, err)
		if g.Size > 0 {
			staying = append(staying, byGroup[name]...)
		}
	}
	return staying, errors.Join(errs...)
}
