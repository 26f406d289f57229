package plan

import (
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// ChangeKind is a kind of temporary change.
type ChangeKind string

// The kinds. The CLI's JSON shows them.
const (
	BlockDrift          ChangeKind = "BlockDrift"
	PauseAutoscaler     ChangeKind = "PauseAutoscaler"
	DisableScaleDown    ChangeKind = "DisableScaleDown"
	AddDNSReplica       ChangeKind = "AddDNSReplica"
	TaintNodes          ChangeKind = "TaintNodes"
	SuspendRebalance    ChangeKind = "SuspendRebalance"
	AddCapacity         ChangeKind = "AddCapacity"
	RaiseMaxUnavailable ChangeKind = "RaiseMaxUnavailable"
)

// TemporaryChange is something that a stage changes, and that is undone by the end of the run.
type TemporaryChange struct {
	Kind ChangeKind `json:"kind"`
	// Object is what is changed, such as Deployment kube-system/coredns.
	Object      string `json:"object"`
	Description string `json:"description"`
}

// Makes reports whether the stage makes a temporary change of that kind.
func (s Stage) Makes(kind ChangeKind) bool {
	return slices.ContainsFunc(s.Temporary, func(change TemporaryChange) bool { return change.Kind == kind })
}

func (b *builder) temporaryChanges(s Stage) []TemporaryChange {
	if s.Steps[0].Kind == ControlPlane {
		return b.poolChanges()
	}
	changes := b.raises(s)
	drained := filter(s.Steps, Step.DrainsGroup)
	if len(drained) == 0 {
		return changes
	}
	changes = append(changes, b.componentChanges()...)
	for _, step := range drained {
		changes = append(changes, b.groupChanges(step)...)
	}
	return changes
}

func (b *builder) raises(s Stage) (changes []TemporaryChange) {
	for _, step := range s.Steps {
		if step.Raises {
			description := fmt.Sprintf("its maxUnavailable is raised from %s to %d", b.Group(step.Name).OwnUnavailable(), step.Batch)
			changes = append(changes, TemporaryChange{RaiseMaxUnavailable, step.Object.String(), description})
		}
	}
	return changes
}

// poolChanges keep Karpenter from replacing its nodes at every hop.
func (b *builder) poolChanges() (changes []TemporaryChange) {
	for _, pool := range filter(b.Pools, cluster.Pool.CanBlockDrift) {
		changes = append(changes, TemporaryChange{BlockDrift, Object{Pool, pool.Name}.String(), "gets a disruption budget that allows no drift"})
	}
	return changes
}

func (b *builder) componentChanges() (changes []TemporaryChange) {
	for _, c := range b.Components.All(cluster.Autoscaler) {
		object := c.Kind() + " " + c.String()
		if b.Properties.Nodes.Autoscaler != spec.Shield {
			changes = append(changes, TemporaryChange{PauseAutoscaler, object, "is scaled to zero"})
		}
		// A GitOps tool may undo the pause.
		changes = append(changes, TemporaryChange{DisableScaleDown, object, "may not scale down the nodes of the groups that roll"})
	}
	for _, c := range b.Components.All(cluster.CoreDNS) {
		if !c.DaemonSet {
			changes = append(changes, TemporaryChange{AddDNSReplica, c.Kind() + " " + c.String(), "gets one more replica"})
		}
	}
	return changes
}

func (b *builder) groupChanges(step Step) []TemporaryChange {
	group := GroupSet(b.sets, step.Name).String()
	changes := []TemporaryChange{{TaintNodes, group, "its old nodes are tainted, cordoned and taken out of load balancers"}}
	if step.Kind != ScalingGroup {
		return changes
	}
	g := b.ScalingGroup(step.Name)
	if !slices.Contains(g.Suspended, cluster.AZRebalance) {
		changes = append(changes, TemporaryChange{SuspendRebalance, group, cluster.AZRebalance + " is suspended"})
	}
	if step.Extra > 0 {
		changes = append(changes, TemporaryChange{AddCapacity, group, "its desired capacity is raised for the surge, and its maximum size if need be"})
	}
	return changes
}

// TemporaryChanges lists those of all stages, each once.
func (p Plan) TemporaryChanges() []TemporaryChange {
	var changes []TemporaryChange
	for _, stage := range p.Stages {
		for _, change := range stage.Temporary {
			if !slices.Contains(changes, change) {
				changes = append(changes, change)
			}
		}
	}
	return changes
}
