package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"golang.org/x/sync/errgroup"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// flapWindow is how long EKS may go on reporting the old version, now and then, after a hop.
const flapWindow = 10 * time.Minute

// cluster reads the control plane and brings the state in line with it.
func (in *invocation) cluster(ctx context.Context, state *store.State) (controlplane.Cluster, error) {
	cluster, err := in.controlPlane.Describe(ctx)
	if err != nil {
		return cluster, err
	}
	if !state.CreatedAt.IsZero() && !state.CreatedAt.Equal(cluster.CreatedAt) {
		in.Log.Warn("this is a new cluster under an old name: recorded progress is void")
		state.Version, state.Marked, state.NoAccess = 0, nil, ""
		for _, record := range state.All() {
			record.Run, record.Targets, record.Complete = nil, plan.Targets{}, nil
		}
	}
	state.CreatedAt = cluster.CreatedAt

	if cluster.Version == cmp.Or(state.Before, state.Version-1) && in.Now().Sub(state.VersionSince) < flapWindow && state.Version != 0 {
		cluster.Version = state.Version
	}
	in.sawVersion(state, cluster.Version)
	return cluster, nil
}

func (in *invocation) sawVersion(state *store.State, version minor.Version) {
	if version == state.Version {
		return
	}
	if state.Before = 0; version < state.Version {
		state.Before = state.Version
	}
	state.Version, state.VersionSince = version, in.Now()
}

// snapshot reads the rest of the cluster. Nodes matter to every scope: they limit the control plane.
func (in *invocation) snapshot(ctx context.Context, cluster controlplane.Cluster, a access) (plan.Snapshot, error) {
	s := plan.Snapshot{Cluster: cluster}
	var all errgroup.Group
	read := func(f func() error) { all.Go(func() error { return parallel.Guard(f) }) }
	read(func() (err error) {
		if in.id.Scope.ControlPlane() {
			s.Addons, err = in.addons.Observe(ctx)
		}
		return err
	})
	read(func() (err error) {
		s.Groups, err = in.groups.Observe(ctx)
		return err
	})
	read(func() (err error) {
		// Instances first: a node that joins in between then belongs to none, rather than the other way round.
		if s.Scaling, err = in.scaling.List(ctx); err != nil {
			return err
		}
		if s.Inside, err = in.inside(ctx, cluster, a); err != nil {
			return err
		}
		return in.scaling.Inspect(ctx, s.Scaling, s.Nodes)
	})
	if err := all.Wait(); err != nil {
		return s, err
	}
	return s, in.addWorkloads(ctx, &s)
}

// addWorkloads lets the plan treat EKS's own kube-proxy and CoreDNS as add-ons, where they are not.
func (in *invocation) addWorkloads(ctx context.Context, s *plan.Snapshot) error {
	dead := int32(len(slices.DeleteFunc(slices.Clone(s.Nodes), (*kube.Node).Ready)))
	for _, c := range s.Components {
		if !in.id.Scope.ControlPlane() || !c.Updatable() || s.Addon(c.Is).Name != "" {
			continue
		}
		catalog, err := in.addons.Catalog(ctx, c.Is)
		if err != nil {
			return err
		}
		a := addon.Addon{Name: c.Is, Version: c.Version(), Status: types.AddonStatusActive, Catalog: catalog.With(c.Is, c.Version()), SelfManaged: true}
		noneReady := c.Replicas > 0 && c.Unavailable >= c.Replicas && len(s.Nodes) > int(dead)
		if noneReady || c.DaemonSet && c.Outdated > dead || !c.DaemonSet && c.Outdated > 0 {
			a.Status = addon.RollingOut
		}
		s.Addons = append(s.Addons, a)
	}
	return nil
}
