package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// Drain is a person's request to empty nodes. They stay cordoned until Cleanup.
type Drain struct {
	// Properties give the cluster, the way to it, and the rules.
	Properties spec.Properties
	// Group, or else Nodes, says which.
	Group string
	Nodes []string
	// Since is when the first Step was taken.
	Since time.Time
}

func (d Drain) request() Request { return Request{Existing: d.Properties.Identifier} }

// Select checks that no stack is at work on the cluster, and names the nodes to drain.
func (d Drain) Select(ctx context.Context, cfg Config) ([]string, error) {
	ctx, in, end := begin(ctx, cfg, d.request(), manualBudget)
	defer end()
	state, _ := in.peek(ctx)
	j := &job{invocation: in, lease: &store.Lease{State: state}}
	cluster, err := j.existingCluster(ctx)
	if err == nil {
		err = in.mustBeIdle(state)
	}
	if err != nil {
		return nil, err
	}
	s := plan.Snapshot{Cluster: cluster}
	if d.Group != "" {
		s, err = in.snapshot(ctx, cluster, access{properties: d.Properties})
	} else {
		s.Inside, err = in.inside(ctx, cluster, access{properties: d.Properties})
	}
	switch {
	case err != nil:
		return nil, err
	case s.NoAccess != "":
		return nil, fmt.Errorf("%s; %s", s.NoAccess, accessFix(s.NoAccess))
	case d.Group == "":
		for _, name := range d.Nodes {
			if !slices.Contains(names(s.Nodes), name) {
				return nil, failure(InvalidRequest, "cluster %s has no node %q", cluster.Name, name)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(d.Nodes))), nil
	}
	var known []string
	for _, set := range (plan.Input{Snapshot: s, Targets: &plan.Targets{}}).NodeSets() {
		if set.IsGroup() || set.Kind == plan.Pool {
			if known = append(known, set.Name); set.Name == d.Group {
				return names(set.Nodes), nil
			}
		}
	}
	return nil, failure(InvalidRequest, "cluster %s has no group %q%s", cluster.Name, d.Group, spec.Suggest(d.Group, known))
}

func names(nodes []*kube.Node) (names []string) {
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	return names
}

// Step drains Nodes for a while. It is done when nothing is waiting.
func (d Drain) Step(ctx context.Context, cfg Config) (drain.Progress, error) {
	const slice = 10 * time.Second
	ctx, in, end := begin(ctx, cfg, d.request(), manualBudget)
	defer end()
	cluster, err := in.controlPlane.Describe(ctx)
	if err == nil {
		err = in.connect(ctx, connection(cluster, d.Properties))
	}
	if err != nil {
		return drain.Progress{}, err
	}
	nodes, err := in.kube.Nodes(ctx)
	nodes = slices.DeleteFunc(nodes, func(n *kube.Node) bool { return !slices.Contains(d.Nodes, n.Name) })
	if err != nil {
		return drain.Progress{}, err
	}
	rules := d.Properties.Nodes
	drainer := drain.Drainer{Kube: in.kube, Rules: rules.Drain, Force: rules.Force, Manual: true, Since: d.Since, Now: in.Now, Log: in.Log}
	return drainer.Run(ctx, nodes, time.Now().Add(slice), false)
}

// Cleanup undoes whatever a drain or a dead run left, and describes what has to stay.
func Cleanup(ctx context.Context, cfg Config, properties spec.Document) (left []string, _ error) {
	ctx, in, end := begin(ctx, cfg, Request{Desired: properties, Manual: &Manual{}}, workBudget)
	defer end()
	err := in.leased(ctx, func(lease *store.Lease) error {
		if _, err := (&job{invocation: in, lease: lease}).existingCluster(ctx); err != nil {
			return err
		}
		if err := in.mustBeIdle(lease.State); err != nil {
			return err
		}
		if lease.Manual != nil && lease.Manual.Run.Open() {
			lease.Manual.Run.Status = store.Stopped
		}
		_, err := in.tidy(ctx, lease.State, tidying{manual: true})
		left = lease.Leftovers()
		return err
	})
	return left, err
}
