package engine

import (
	"context"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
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
		in.log.Warn("this is a new cluster under an old name: recorded progress is void")
		state.Version = 0
		for _, record := range state.Records {
			record.Run, record.Targets, record.Complete = nil, plan.Targets{}, nil
		}
	}
	state.CreatedAt = cluster.CreatedAt

	if cluster.Version == state.Version-1 && in.now().Sub(state.VersionSince) < flapWindow {
		cluster.Version = state.Version
	}
	in.sawVersion(state, cluster.Version)
	return cluster, nil
}

func (in *invocation) sawVersion(state *store.State, version minor.Version) {
	if version != state.Version {
		state.Version, state.VersionSince = version, in.now()
	}
}

// snapshot reads the rest of the cluster. Groups matter to every scope: they limit the control plane.
func (in *invocation) snapshot(ctx context.Context, cluster controlplane.Cluster) (s plan.Snapshot, err error) {
	s.Cluster = cluster
	if in.id.Scope.ControlPlane() {
		if s.Addons, err = in.addons.Observe(ctx); err != nil {
			return s, err
		}
	}
	s.Groups, err = in.groups.Observe(ctx)
	return s, err
}
