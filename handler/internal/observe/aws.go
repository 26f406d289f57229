package observe

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// addons leaves out those that are being deleted.
func (o Observer) addons(ctx context.Context, names []string, ages func(plan.Object) age) ([]addon.Addon, error) {
	addons, err := parallel.Map(ctx, names, func(ctx context.Context, name string) (addon.Addon, error) {
		maxAge := ages(plan.Object{Kind: plan.Addon, Name: name})
		if maxAge == ofThisAttempt {
			maxAge = ofThisInvocation // The checks need its configuration, which is never stored.
		}
		a, err := cached(o.Cache, &o.Cache.stored.Addons, name, maxAge, func() (addon.Addon, error) { return o.AWS.Addons.Describe(ctx, name) })
		if err != nil || a.Name == "" {
			return a, err
		}
		a.Catalog, err = o.catalog(ctx, name)
		return a, err
	})
	return slices.DeleteFunc(addons, func(a addon.Addon) bool { return a.Name == "" }), err
}

func (o Observer) catalog(ctx context.Context, name string) (addon.Catalog, error) {
	return cached(o.Cache, &o.Cache.stored.Catalogs, name, ofAnyTime, func() (addon.Catalog, error) { return o.AWS.Addons.Catalog(ctx, name) })
}

// groups leaves out those that are being deleted.
func (o Observer) groups(ctx context.Context, names []string, ages func(plan.Object) age) ([]cluster.ManagedGroup, error) {
	groups, err := parallel.Map(ctx, names, func(ctx context.Context, name string) (cluster.ManagedGroup, error) {
		maxAge := ages(plan.Object{Kind: plan.ManagedGroup, Name: name})
		return cached(o.Cache, &o.Cache.stored.Groups, name, maxAge, func() (cluster.ManagedGroup, error) { return o.AWS.Groups.Describe(ctx, name) })
	})
	return slices.DeleteFunc(groups, func(g cluster.ManagedGroup) bool { return g.Name == "" }), err
}

// inspect reads each launch template once, however many groups use it.
func (o Observer) inspect(ctx context.Context, groups []*cluster.ScalingGroup, nodes []*cluster.Node, ages func(plan.Object) age) error {
	users := map[string][]*cluster.Launch{}
	maxAges := map[string]age{}
	for _, g := range groups {
		for _, l := range g.Launches {
			key := launchKey(l)
			users[key] = append(users[key], l)
			maxAges[key] = max(maxAges[key], ages(scalingObject(g)))
		}
	}
	err := parallel.Each(ctx, slices.Sorted(maps.Keys(users)), func(ctx context.Context, key string) error {
		if maxAges[key] == ofThisInvocation {
			o.Cache.confirmFixed(key)
		}
		listed := asListed(users[key][0])
		read, err := cached(o.Cache, &o.Cache.stored.Launches, key, maxAges[key], func() (cluster.Launch, error) { return o.AWS.Scaling.ReadLaunch(ctx, listed) })
		if err != nil {
			return err
		}
		for _, l := range users[key] {
			*l = read
		}
		return nil
	})
	if err != nil {
		return err
	}
	return o.AWS.Scaling.Inspect(ctx, groups, nodes)
}

// asListed is a launch without what an earlier read has filled in.
func asListed(l *cluster.Launch) cluster.Launch {
	listed := cluster.Launch{Ref: l.Ref, Configuration: l.Configuration}
	listed.Template = cluster.Template{ID: l.ID, Version: l.Ref}
	return listed
}

// sharingLaunches lists the wanted groups, and the others that use one of their launch templates.
func sharingLaunches(groups []*cluster.ScalingGroup, wanted []plan.Object) []*cluster.ScalingGroup {
	keys := map[string]bool{}
	for _, g := range groups {
		if slices.Contains(wanted, scalingObject(g)) {
			for _, l := range g.Launches {
				keys[launchKey(l)] = true
			}
		}
	}
	var found []*cluster.ScalingGroup
	for _, g := range groups {
		if slices.ContainsFunc(g.Launches, func(l *cluster.Launch) bool { return keys[launchKey(l)] }) {
			found = append(found, g)
		}
	}
	return found
}

func launchKey(l *cluster.Launch) string { return l.Configuration + "/" + l.ID + "/" + l.Ref }

func scalingObject(g *cluster.ScalingGroup) plan.Object {
	return plan.Object{Kind: plan.ScalingGroup, Name: g.Name}
}

// workloads lets the plan treat EKS's own kube-proxy and CoreDNS as add-ons, where they are not.
func (o Observer) workloads(ctx context.Context, s cluster.Snapshot) ([]addon.Addon, error) {
	if !o.Scope.ControlPlane() {
		return nil, nil
	}
	var addons []addon.Addon
	for _, c := range s.Components {
		if !c.Updatable() || s.Addon(c.Is).Name != "" {
			continue
		}
		catalog, err := o.catalog(ctx, c.Is)
		if err != nil {
			return nil, err
		}
		a := addon.Addon{Name: c.Is, Version: c.Version(), Status: types.AddonStatusActive, Catalog: catalog.With(c.Is, c.Version()), SelfManaged: true}
		if rollingOut(c, s.Nodes) {
			a.Status = addon.RollingOut
		}
		addons = append(addons, a)
	}
	return addons, nil
}

// rollingOut does not wait for a DaemonSet's pods on nodes that are not Ready.
func rollingOut(c cluster.Component, nodes []*cluster.Node) bool {
	var notReady int32
	for _, n := range nodes {
		if !n.Ready() {
			notReady++
		}
	}
	someNodeReady := len(nodes) > int(notReady)
	if someNodeReady && c.Replicas > 0 && c.Unavailable >= c.Replicas {
		return true
	}
	if c.DaemonSet {
		return c.Outdated > notReady
	}
	return c.Outdated > 0
}
