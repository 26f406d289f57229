package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/component"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// tidying says how far an undo goes.
type tidying struct {
	// superseded is a run that no longer counts as being at work.
	superseded *store.Run
	// unrecorded looks into Kubernetes although the state knows of no change there: it was lost, or cannot be read.
	unrecorded bool
	// manual also undoes a person's drains.
	manual bool
}

// tidy undoes every temporary change, going by the tags and annotations on the changed objects.
// It notes in the state what it could not undo, and returns the self-managed groups.
func (in *invocation) tidy(ctx context.Context, state *store.State, how tidying) (groups []*asg.Group, err error) {
	groups, listErr := in.scaling.List(ctx)
	if slices.ContainsFunc(state.All(), func(r *store.Record) bool { return r.Run != how.superseded && r.Run.Live(in.Now()) }) {
		return groups, listErr // The changes are that run's.
	}
	if listErr == nil {
		maps.DeleteFunc(state.Surplus, func(name string, s asg.Surplus) bool {
			return !slices.ContainsFunc(groups, func(g *asg.Group) bool { return g.Name == name && (s.Stands(g) || g.Changed()) })
		})
	}
	known := state.Marked != nil || slices.ContainsFunc(groups, (*asg.Group).Changed)
	if known || how.unrecorded || how.manual {
		err = in.guard(func() error { return in.undo(ctx, state, groups, how.manual) })
	}
	if !known && !how.manual && errors.As(err, new(noAccess)) {
		err = nil // Nothing says that there is anything in there, or that we ever had access.
	}
	if state.NotUndone = ""; known || how.unrecorded || how.manual {
		if err = errors.Join(err, listErr); err != nil {
			state.NotUndone = oneLine(cloud.Explain(err))
		} else {
			state.Marked = nil
		}
	}
	return groups, errors.Join(err, listErr)
}

func (in *invocation) undo(ctx context.Context, state *store.State, groups []*asg.Group, manual bool) error {
	changed := slices.DeleteFunc(slices.Clone(groups), func(g *asg.Group) bool { return !g.Changed() })
	inside, err := in.reach(ctx, state)
	if err != nil {
		for _, g := range changed {
			err = errors.Join(err, in.scaling.Postponed(ctx, g))
		}
		return err
	}

	// One failure must not keep the rest from being undone.
	errs := []error{in.restoreComponents(ctx, inside.Components)}
	for _, pool := range inside.Pools {
		errs = append(errs, pool.Release(ctx, in.kube))
	}
	if err := in.scaling.Inspect(ctx, groups, inside.Nodes); err != nil {
		errs, changed = append(errs, err), nil
	}
	for _, g := range changed {
		surplus, err := in.scaling.Undo(ctx, g, in.kube)
		if errs = append(errs, err); surplus.Owed > 0 {
			state.Surplus[g.Name] = surplus
		}
	}
	return errors.Join(append(errs, in.restoreNodes(ctx, inside.Nodes, groups, manual))...)
}

// reach reads the cluster the way that the run did, which needs neither EKS nor the request's properties.
func (in *invocation) reach(ctx context.Context, state *store.State) (inside plan.Inside, _ error) {
	var ways []store.Connection
	if state.Marked != nil {
		ways = append(ways, *state.Marked)
	}
	cluster, err := in.controlPlane.Describe(ctx)
	if cloud.Missing(err) {
		return inside, nil
	}
	// The run's own way may have closed since, or not be on record. A rollback's previous properties are the run's.
	for _, doc := range []spec.Document{in.Desired, in.Previous} {
		c := store.Connection{Endpoint: cluster.Endpoint, CA: cluster.CA, Relay: doc.Text("KubernetesRelay")}
		if c.Endpoint != "" && !slices.Contains(ways, c) {
			ways = append(ways, c)
		}
	}
	for _, c := range ways {
		if inside, err = in.readInside(ctx, c); err == nil {
			break
		}
	}
	return inside, err
}

func (in *invocation) restoreComponents(ctx context.Context, components component.Set) error {
	var errs []error
	for _, c := range components {
		errs = append(errs, c.Restore(ctx, in.kube))
	}
	return errors.Join(errs...)
}

// restoreNodes leaves alone the nodes that are shutting down, which must take no more pods.
func (in *invocation) restoreNodes(ctx context.Context, nodes []*kube.Node, groups []*asg.Group, manual bool) error {
	staying := map[*kube.Node]bool{}
	for _, g := range groups {
		for _, i := range g.Instances {
			staying[i.Node] = g.Max > 0 || i.Protected
		}
	}
	if slices.ContainsFunc(nodes, func(n *kube.Node) bool { return n.Marks().Leaving && n.ManagedGroup() != "" }) {
		managed, err := in.groups.Observe(ctx)
		if err != nil {
			return err
		}
		for _, n := range nodes {
			staying[n] = staying[n] || (plan.Snapshot{Groups: managed}).Group(n.ManagedGroup()).Size > 0
		}
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *kube.Node) bool {
		return !n.Changed() || n.Marks().Leaving && !staying[n] || n.Marks().Manual && !manual
	})
	return in.kube.Edit(ctx, kube.Restore, nodes...)
}
