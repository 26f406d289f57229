// Package observe reads a cluster: its control plane, add-ons and groups from AWS, and its nodes from Kubernetes.
package observe

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/clients"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Observer reads one cluster.
type Observer struct {
	AWS   clients.Set
	Dial  Dial
	Cache *Cache
	// Scope is the resource's. Nodes matter to every scope, since they limit the control plane.
	Scope spec.Scope
	Now   func() time.Time
	Log   *slog.Logger
}

// View is an observation, and the connection that it was made with.
type View struct {
	cluster.Snapshot
	// Kube is nil if the Kubernetes API could not be read.
	Kube *kube.Client
	// Cached lists the add-ons and groups that are as an earlier invocation read them.
	Cached []plan.Object

	addonNames []string
	groupNames []string
}

// ControlPlane reads the control plane, and brings the state in line with it.
func (o Observer) ControlPlane(ctx context.Context, state *run.State) (cluster.ControlPlane, error) {
	controlPlane, err := o.AWS.ControlPlane.Describe(ctx)
	if err != nil {
		return controlPlane, err
	}
	if replaced := state.SeeCluster(controlPlane.CreatedAt); replaced {
		o.Log.Warn("this is a new cluster under an old name, so the recorded progress is dropped")
	}
	controlPlane.Version = state.SeeVersion(controlPlane.Version, o.Now())
	return controlPlane, nil
}

// Observe reads the rest of the cluster. It takes from the cache only what this attempt has already
// read, before it was throttled.
func (o Observer) Observe(ctx context.Context, controlPlane cluster.ControlPlane, access Access) (View, error) {
	return o.look(ctx, controlPlane, access, func(plan.Object) age { return ofThisAttempt })
}

// ObserveChanges reads the lists, Kubernetes and the given objects. Other add-ons, groups and launch
// templates come from the cache, if it has them. Refresh an object before acting on it.
func (o Observer) ObserveChanges(ctx context.Context, controlPlane cluster.ControlPlane, access Access, changing []plan.Object) (View, error) {
	return o.look(ctx, controlPlane, access, only(changing))
}

// Refresh reads the given add-ons and groups of a view again.
func (o Observer) Refresh(ctx context.Context, view View, objects []plan.Object) (View, error) {
	ages := only(objects)
	var err error
	if view.Addons, err = o.addons(ctx, view.addonNames, ages); err != nil {
		return view, err
	}
	if view.Groups, err = o.groups(ctx, view.groupNames, ages); err != nil {
		return view, err
	}
	if err := o.inspect(ctx, sharingLaunches(view.Scaling, objects), view.Nodes, ages); err != nil {
		return view, err
	}
	return o.complete(ctx, view)
}

// Inspect fills in groups that were only listed, from this invocation's reads.
func (o Observer) Inspect(ctx context.Context, groups []*cluster.ScalingGroup, nodes []*cluster.Node) error {
	return o.inspect(ctx, groups, nodes, func(plan.Object) age { return ofThisInvocation })
}

// Groups reads the managed groups as Observe does.
func (o Observer) Groups(ctx context.Context) ([]cluster.ManagedGroup, error) {
	names, err := o.AWS.Groups.Names(ctx)
	if err != nil {
		return nil, err
	}
	return o.groups(ctx, names, func(plan.Object) age { return ofThisAttempt })
}

// only asks for a new read of some objects, and accepts any of the others.
func only(objects []plan.Object) func(plan.Object) age {
	return func(object plan.Object) age {
		if slices.Contains(objects, object) {
			return ofThisInvocation
		}
		return ofAnyTime
	}
}

func (o Observer) look(ctx context.Context, controlPlane cluster.ControlPlane, access Access, ages func(plan.Object) age) (View, error) {
	view := View{Snapshot: cluster.Snapshot{Cluster: controlPlane}}
	// One failure does not cancel the others: what they read is kept.
	var all errgroup.Group
	read := func(f func() error) { all.Go(func() error { return parallel.Guard(f) }) }
	if o.Scope.ControlPlane() {
		read(func() (err error) {
			if view.addonNames, err = o.AWS.Addons.Names(ctx); err == nil {
				view.Addons, err = o.addons(ctx, view.addonNames, ages)
			}
			return err
		})
	}
	read(func() (err error) {
		if view.groupNames, err = o.AWS.Groups.Names(ctx); err == nil {
			view.Groups, err = o.groups(ctx, view.groupNames, ages)
		}
		return err
	})
	read(func() (err error) {
		// Instances first: a node that joins in between then belongs to none, and not the other way round.
		if view.Scaling, err = o.AWS.Scaling.List(ctx); err != nil {
			return err
		}
		if view.Kubernetes, view.Kube, err = o.Kubernetes(ctx, controlPlane, access); err != nil {
			return err
		}
		return o.inspect(ctx, view.Scaling, view.Nodes, ages)
	})
	if err := all.Wait(); err != nil {
		return view, err
	}
	return o.complete(ctx, view)
}

// complete adds what follows from the parts of a view.
func (o Observer) complete(ctx context.Context, view View) (View, error) {
	view.Cached = o.Cache.notReadNow(view.Snapshot)
	workloads, err := o.workloads(ctx, view.Snapshot)
	view.Addons = append(view.Addons, workloads...)
	return view, err
}
