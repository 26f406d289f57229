package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// nodesTo adds the stages that replace nodes at one version: each of Nodes.First, the other groups, pairs, and what replaces itself.
func (b *builder) nodesTo(kubernetes minor.Version) {
	var groups, moves, others []Step
	for i, roll := range b.rolls {
		if roll.To != kubernetes {
			continue
		}
		// earlier is the version at which an earlier stage rolls the same nodes.
		var earlier minor.Version
		if i > 0 && b.rolls[i-1].Object == roll.Object {
			earlier = b.rolls[i-1].To
		}
		switch {
		case !roll.IsGroup():
			others = append(others, b.otherNodes(roll)...)
		case roll.Left != "":
			moves = append(moves, b.move(roll))
		case roll.Kind == ManagedGroup:
			groups = append(groups, b.managed(roll, earlier)...)
		default:
			groups = append(groups, b.selfManaged(roll, earlier)...)
		}
	}
	version := kubernetes.String()
	nodes := b.Properties.Nodes
	for _, name := range nodes.First {
		first := filter(groups, func(s Step) bool { return s.Name == name })
		b.stage(Stage{Name: "group " + name + " to " + version, Limit: 1, Gated: true, Steps: first})
	}
	rest := filter(groups, func(s Step) bool { return !slices.Contains(nodes.First, s.Name) })
	b.stage(Stage{Name: "node groups to " + version, Limit: nodes.MaxParallelGroups, Gated: true, Steps: rest})
	b.stage(Stage{Name: "blue/green moves at " + version, Limit: 1, Gated: true, Steps: moves})
	b.stage(Stage{Name: "other nodes to " + version, Limit: len(others), Gated: true, Steps: others})
}

// nodeStep is the part of a step that all kinds of nodes share.
func (b *builder) nodeStep(roll Roll, target string, earlier minor.Version) Step {
	from := roll.Lowest
	if roll.To < b.Cluster.Version {
		from = roll.Highest
	}
	return Step{Object: roll.Object, Target: target, From: cmp.Or(earlier, from).String(), To: target, Kubernetes: roll.To, Nodes: roll.Size}
}

// managed is a managed group's step, or none if there is nothing to do.
func (b *builder) managed(roll Roll, earlier minor.Version) []Step {
	g := b.Group(roll.Name)
	target := b.Targets.Group(g, roll.To, b.Properties.Nodes)
	if target == nil {
		return nil
	}
	if finished(g, target) {
		b.checkKubelets(roll)
		return nil
	}
	step := b.nodeStep(roll, target.Key(), earlier)
	if earlier == 0 {
		step.From = fmt.Sprintf("%s (%s)", step.From, cmp.Or(g.Release, "unknown release"))
	}
	step.Busy = g.Busy()
	step.Batch = g.OwnBatch()
	// Under MINIMAL, a node goes before its replacement comes.
	if asked := b.AskedBatch(g); asked > step.Batch && !g.MinimalSurge {
		step.Batch = asked
		step.Raises = true
	}
	if g.Size > 0 {
		step.Extra = g.Surge(step.Batch)
	}
	return []Step{step}
}

// AskedBatch is the group's MaxUnavailable as a number of nodes, or zero without one. It is at most
// the group's size, since EKS refuses a number above the maximum size.
func (in Input) AskedBatch(g cluster.ManagedGroup) int {
	asked := in.Properties.Nodes.MaxUnavailableOf(g.Name)
	if asked == "" {
		return 0
	}
	return min(cluster.ParseUnavailable(asked).Of(g.Size), g.Size)
}

func finished(g cluster.ManagedGroup, target *ManagedTarget) bool {
	if !target.Done {
		return target.Reached(g) && !g.Busy()
	}
	overtaken := g.Version > target.Version && !target.Downgrades()
	return g.Custom() || g.Version == target.Version || overtaken
}

// checkKubelets keeps the control plane from moving when a group that EKS has finished with still
// runs kubelets that the move would put outside the skew policy.
func (b *builder) checkKubelets(roll Roll) {
	if !b.Properties.Scope.ControlPlane() {
		return
	}
	const fix = "give it an AMI built for that version in Nodes.Groups, or replace those nodes, and deploy again"
	next := roll.To + 1
	switch {
	case roll.To < b.Cluster.Version && roll.Highest > roll.To:
		b.findings.Add(finding.KubeletSkew, finding.Blocker, roll.String(),
			fmt.Sprintf("it should run %s but has kubelets on %s, and a kubelet is never newer than the control plane", roll.To, roll.Highest), fix)
	case next <= b.Properties.Version && next-roll.Lowest > minor.KubeletSkew:
		b.findings.Add(finding.KubeletSkew, finding.Blocker, roll.String(),
			fmt.Sprintf("it should run %s but has kubelets on %s, which support a control plane up to %s", roll.To, roll.Lowest, roll.Lowest+minor.KubeletSkew), fix)
	default:
		return
	}
	b.rollMissed = true
}

// selfManaged is an Auto Scaling group's step, or none if there is nothing to do.
func (b *builder) selfManaged(roll Roll, earlier minor.Version) []Step {
	g := b.ScalingGroup(roll.Name)
	target := b.Targets.ScalingGroup(g, roll.To, b.Properties.Nodes)
	if target == nil || target.Reached(g) {
		return nil
	}
	lowest, highest := g.Versions()
	atTarget := cmp.Or(lowest, target.Version) == target.Version && cmp.Or(highest, target.Version) == target.Version
	if target.Done && atTarget {
		return nil
	}
	step := b.nodeStep(roll, target.Key(), earlier)
	if earlier == 0 {
		step.Nodes = len(target.Outdated(g))
	}
	step.Extra = min(b.Properties.Nodes.SurgeOf(g.Name).Of(len(g.Instances)), step.Nodes)
	step.Batch = step.Extra
	step.Launches = target.leftAsItIs(g)
	return []Step{step}
}

func (b *builder) move(roll Roll) Step {
	nodes := b.Properties.Nodes
	pair := find(nodes.BlueGreen, func(p spec.Pair) bool { return p.Old == roll.Name })
	step := b.nodeStep(roll, pair.New, 0)
	step.Kind = Move
	step.From = pair.Old
	step.Batch = max(nodes.SurgeOf(pair.Old).Of(step.Nodes), 1)
	step.Busy = b.Group(pair.Old).Busy() || b.Group(pair.New).Busy()
	return step
}

// otherNodes is the step of nodes that replace themselves, or none if the run has stopped waiting for them.
func (b *builder) otherNodes(roll Roll) []Step {
	step := b.nodeStep(roll, roll.To.String(), 0)
	if b.Targets.finished(step) {
		return nil
	}
	step.Nodes = len(roll.Behind(roll.To))
	step.Batch = spec.Surge("10%").Of(roll.Size)
	return []Step{step}
}

// removeRoles ends the pairs whose old group has been deleted.
func (b *builder) removeRoles() {
	var steps []Step
	for _, pair := range b.Properties.Nodes.BlueGreen {
		step := Step{Object: Object{Role, pair.RemoveRole}, Target: "none", From: "has access", To: "none", Kubernetes: b.Properties.Version}
		asked := pair.RemoveRole != "" && b.Properties.Scope.Nodes() && (b.Work.Converges() || b.Work.NamesGroup(pair.Old))
		deleted := GroupSet(b.sets, pair.Old).Name == ""
		if asked && deleted && !b.Targets.finished(step) && !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	b.stage(Stage{Name: "roles of deleted groups", Limit: 1, Steps: steps})
}
