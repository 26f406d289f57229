package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// nodesTo adds the stages that replace nodes at one version: groups in place, then pairs, then what replaces itself.
func (b *builder) nodesTo(kubernetes minor.Version) {
	var groups, moves, others []Step
	for i, roll := range b.rolls {
		if roll.To != kubernetes {
			continue
		}
		step := Step{Object: roll.Object, From: roll.Lowest.String(), To: kubernetes.String(), Kubernetes: kubernetes, Nodes: roll.Size}
		if kubernetes < b.Cluster.Version {
			step.From = roll.Highest.String()
		}
		again := i > 0 && b.rolls[i-1].Object == roll.Object
		switch {
		case roll.IsGroup() && roll.Left != "":
			moves = append(moves, b.move(step))
		case roll.Kind == ManagedGroup && b.managed(&step), roll.Kind == ScalingGroup && b.selfManaged(&step, again):
			if again {
				step.From = b.rolls[i-1].To.String()
			}
			groups = append(groups, step)
		case !roll.IsGroup() && !b.Targets.Finished[step.Key()]:
			step.Nodes, step.Batch = len(roll.Behind(kubernetes)), spec.Surge("10%").Of(roll.Size)
			others = append(others, step)
		}
	}
	at := " to " + kubernetes.String()
	b.stage(Stage{Name: "node groups" + at, Limit: b.Properties.Nodes.MaxParallelGroups, Gated: true, Steps: groups})
	b.stage(Stage{Name: "blue/green moves at " + kubernetes.String(), Limit: 1, Gated: true, Steps: moves})
	b.stage(Stage{Name: "other nodes" + at, Limit: len(others), Gated: true, Steps: others})
}

// managed fills in the step, and reports whether there is anything to do.
func (b *builder) managed(step *Step) bool {
	g := b.Group(step.Name)
	target := b.Targets.Group(g, step.Kubernetes, b.Properties.Nodes)
	if target == nil || finished(g, target) {
		return false
	}
	step.From, step.To, step.Busy = fmt.Sprintf("%s (%s)", g.Version, cmp.Or(g.Release, "unknown release")), target.String(), g.Busy()
	if step.Batch = g.MaxUnavailable; g.Size > 0 {
		step.Extra = g.Surge()
	}
	return true
}

func finished(g nodegroup.Group, target *nodegroup.Target) bool {
	if target.Done {
		return g.Custom() || g.Version == target.Version || g.Version > target.Version && !target.Back()
	}
	return target.Reached(g) && !g.Busy()
}

func (b *builder) selfManaged(step *Step, again bool) bool {
	g := b.ScalingGroup(step.Name)
	target := b.Targets.ScalingGroup(g, step.Kubernetes, b.Properties.Nodes)
	if target == nil {
		return false
	}
	lowest, highest := g.Versions()
	level := cmp.Or(lowest, target.Version) == target.Version && cmp.Or(highest, target.Version) == target.Version
	if target.Done && level || target.Reached(g) {
		return false
	}
	if step.To = target.String(); !again {
		step.Nodes = len(target.Outdated(g))
	}
	step.Extra = min(b.Properties.Nodes.SurgeOf(g.Name).Of(len(g.Instances)), step.Nodes)
	step.Batch = step.Extra
	return true
}

func (b *builder) move(step Step) Step {
	nodes := b.Properties.Nodes
	pair := find(nodes.BlueGreen, func(p spec.Pair) bool { return p.Old == step.Name })
	step.Kind, step.From, step.To, step.Batch = Move, pair.Old, pair.New, max(nodes.SurgeOf(pair.Old).Of(step.Nodes), 1)
	step.Busy = b.Group(pair.Old).Busy() || b.Group(pair.New).Busy()
	return step
}

// removeRoles ends the pairs whose old group has been deleted.
func (b *builder) removeRoles() {
	var steps []Step
	for _, pair := range b.Properties.Nodes.BlueGreen {
		step := Step{Object: Object{Role, pair.RemoveRole}, From: "has access", To: "none", Kubernetes: b.Properties.Version}
		asked := pair.RemoveRole != "" && b.Properties.Scope.Nodes() && (b.Work.Converges() || b.Work.NamesGroup(pair.Old))
		if asked && GroupSet(b.sets, pair.Old).Name == "" && !b.Targets.Finished[step.Key()] && !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	b.stage(Stage{Name: "roles of deleted groups", Limit: 1, Steps: steps})
}
