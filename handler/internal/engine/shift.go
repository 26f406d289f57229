package engine

import (
	"context"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/component"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube/karpenter"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// shift is one invocation's work on a stage. Its steps name the nodes to drain, and all of those
// are then drained together.
type shift struct {
	*job
	plan.Snapshot
	plan plan.Plan
	// paused begins no further drain, while the health gate is closed.
	paused bool
	wait   *pause

	// layout is nil until first needed.
	layout   drain.Layout
	draining []*kube.Node
	// retire holds what each step does with the nodes that are empty afterwards.
	retire []func(drained []*kube.Node) error
}

// prepare makes the temporary changes that the stage calls for, and lifts those that it no longer does.
func (s *shift) prepare(ctx context.Context) error {
	if s.NoAccess != "" {
		return nil
	}
	stage := s.plan.Stages[0]
	if stage.Steps[0].Kind == plan.ControlPlane && slices.ContainsFunc(s.Pools, karpenter.Pool.Holdable) {
		if err := s.holdKarpenter(ctx); err != nil {
			return err
		}
	}
	// Nodes move in several stages at one version, and pods should avoid the old nodes of them all.
	var moving []plan.Step
	for _, later := range s.plan.Stages {
		if !later.MovesNodes() {
			break
		}
		moving = append(moving, later.Steps...)
	}
	if !slices.ContainsFunc(moving, drainedByUs) {
		return s.restoreComponents(ctx, s.Components)
	}
	if err := s.mark(ctx); err != nil {
		return err
	}
	var old []*kube.Node
	for _, step := range moving {
		old = append(old, s.input(s.Snapshot).Outgoing(step)...)
	}
	return s.kube.Edit(ctx, kube.Steer(false), slices.DeleteFunc(old, func(n *kube.Node) bool { return n.Outdated() || n.Pool() != "" || n.ComputeType() != "" })...)
}

func drainedByUs(step plan.Step) bool {
	return step.Kind == plan.Move || step.Kind == plan.ScalingGroup && step.Nodes > 0
}

// holdKarpenter keeps it from replacing its nodes at every hop.
func (s *shift) holdKarpenter(ctx context.Context) error {
	if err := s.mark(ctx); err != nil {
		return err
	}
	for _, pool := range s.Pools {
		if err := pool.Hold(ctx, s.kube); err != nil {
			return err
		}
	}
	return nil
}

// mark notes, before the first temporary change in the cluster, that there is one and how to get to it.
func (s *shift) mark(ctx context.Context) error {
	if s.lease.Marked != nil {
		return nil
	}
	s.lease.Marked = new(connection(s.Cluster, s.properties))
	return s.lease.Save(ctx)
}

// fendOffAutoscaler keeps cluster-autoscaler from removing the empty new nodes, or adding to the old.
func (s *shift) fendOffAutoscaler(ctx context.Context, nodes []*kube.Node) error {
	autoscalers := s.Components.All(component.Autoscaler)
	if s.properties.Nodes.Autoscaler == spec.Shield && len(autoscalers) > 0 {
		return s.kube.Edit(ctx, kube.Shield, nodes...)
	}
	for _, c := range autoscalers {
		if err := c.Scale(ctx, s.kube, 0); err != nil {
			return err
		}
	}
	s.Components = slices.DeleteFunc(s.Components, func(c component.Component) bool {
		return c.Is == component.Autoscaler && s.properties.Nodes.Autoscaler != spec.Shield
	})
	return nil
}

func (s *shift) pods(ctx context.Context) (drain.Layout, error) {
	if s.layout == nil {
		pods, err := s.kube.Pods(ctx, "")
		if err != nil {
			return nil, err
		}
		s.layout = drain.NewLayout(pods)
	}
	return s.layout, nil
}

// drain empties the nodes that the steps named, for as long as the invocation has.
func (s *shift) drain(ctx context.Context) error {
	if len(s.draining) == 0 {
		return nil
	}
	scaledUp, err := s.addDNSReplica(ctx)
	if err != nil {
		return err
	}
	nodes := s.properties.Nodes
	drainer := drain.Drainer{Kube: s.kube, Rules: nodes.Drain, Force: nodes.Force, ScaledUp: scaledUp, Now: s.Now, Log: s.Log}
	moreToCome := slices.ContainsFunc(s.Nodes, func(n *kube.Node) bool { return n.Outdated() && !n.Draining() && !slices.Contains(s.draining, n) })
	progress, err := drainer.Run(ctx, s.draining, s.began.Add(drainBudget), moreToCome)
	if err != nil {
		return err
	}
	if progress.Active {
		s.wait.add(atOnce, "pods to move")
	}
	s.wait.add(soon, progress.Waiting...)
	for _, retire := range s.retire {
		if err := retire(progress.Drained); err != nil {
			return err
		}
	}
	return nil
}

// addDNSReplica keeps CoreDNS at its usual size while one of its pods moves.
func (s *shift) addDNSReplica(ctx context.Context) (scaledUp []kube.ScaledUp, _ error) {
	if !slices.ContainsFunc(s.plan.Stages[0].Steps, drainedByUs) {
		return nil, nil
	}
	for _, dns := range s.Components.All(component.CoreDNS) {
		workload, err := dns.AddReplica(ctx, s.kube)
		if err != nil {
			return nil, err
		}
		scaledUp = append(scaledUp, workload)
	}
	return scaledUp, nil
}

// sendOff marks drained nodes as about to go, so that no undo opens them to pods while they shut down.
func (s *shift) sendOff(ctx context.Context, nodes []*kube.Node) error {
	if slices.ContainsFunc(nodes, func(n *kube.Node) bool { return !n.Marks().Leaving }) {
		s.run.Changed = s.Now()
	}
	return s.kube.Edit(ctx, kube.Leave, nodes...)
}

func among(nodes, drained []*kube.Node) []*kube.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *kube.Node) bool { return !slices.Contains(drained, n) })
}
