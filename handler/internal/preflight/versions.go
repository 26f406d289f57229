package preflight

import (
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// The first minor with each trap: a change that breaks something although no API is removed.
const (
	stableVolumeAttributes minor.Version = 34
	noCgroupV1             minor.Version = 35
	noPodInfraFlag         minor.Version = 35
	retiredIngressNGINX    minor.Version = 35
	deprecatedIPVS         minor.Version = 35
	noGitRepo              minor.Version = 36
	noContainerd1          minor.Version = 36
	noCAdvisorFlags        minor.Version = 37
)

// nodesReach reports whether the plan replaces nodes below a minor with nodes of that minor or a later one.
func (s *Survey) nodesReach(v minor.Version) bool {
	return slices.ContainsFunc(s.Plan.Steps(plan.NodeKinds()...), func(step plan.Step) bool {
		return step.Kubernetes >= v && s.nodeSetOf(step).Lowest < v
	})
}

func (s *Survey) nodeSetOf(step plan.Step) plan.NodeSet {
	if i := slices.IndexFunc(s.sets, func(set plan.NodeSet) bool { return set.Object == step.Object }); i >= 0 {
		return s.sets[i]
	}
	return plan.GroupSet(s.sets, step.Name) // A move is named for its old group.
}
