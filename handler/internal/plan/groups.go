package plan

import (
	"cmp"
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/preflight"
)

// Roll is a group that may have to be replaced, and the Kubernetes version at which.
type Roll struct {
	Group nodegroup.Group
	To    minor.Version
}

// Rolls says which targets Build needs. Finding a target takes calls, so that is left to the caller.
func Rolls(in Input) []Roll {
	found, _ := rolls(in)
	return found
}

func rolls(in Input) (found []Roll, findings preflight.Findings) {
	p, live := in.Properties, in.Cluster.Version
	for _, g := range in.Groups {
		at := in.Targets.versionOf(g, p.Nodes)
		if !p.Scope.Nodes() || p.Nodes.Excludes(g.Name) {
			if p.Version > live && p.Version-at > minor.KubeletSkew {
				findings = append(findings, skewed(g, at, p.Version))
			}
			continue
		}

		before := len(found)
		for hop := live + 1; hop <= p.Version; hop++ {
			if hop-at > minor.KubeletSkew || hop-1 == in.LevelAt && at < hop-1 {
				at = hop - 1
				found = append(found, Roll{g, at})
			}
		}
		recorded := in.Targets.Group(g, p.Version, p.Nodes)
		lags := at < p.Version || recorded != nil && !recorded.Done
		if lags && in.Work.Converges() || in.Work.Refresh || in.Work.NamesGroup(g.Name) {
			found = append(found, Roll{g, p.Version})
		}
		if g.Broken() && len(found) > before {
			found = found[:before]
			findings = append(findings, preflight.Finding{
				Code: preflight.NodeGroupState, Object: Object{ManagedGroup, g.Name}.String(),
				Problem: fmt.Sprintf("EKS does not update a group that is %s", g.Status), Fix: "delete it, or list it in Nodes.Exclude",
			})
		}
	}
	return found, findings
}

func skewed(g nodegroup.Group, at, goal minor.Version) preflight.Finding {
	return preflight.Finding{
		Code: preflight.KubeletSkew, Object: Object{ManagedGroup, g.Name}.String(),
		Problem: fmt.Sprintf("this resource does not roll it, and nodes on %s support a control plane up to %s", at, at+minor.KubeletSkew),
		Fix:     fmt.Sprintf("bring it to %s or later first", goal-minor.KubeletSkew),
	}
}

func (b *builder) groupsTo(kubernetes minor.Version) {
	var steps []Step
	for i, roll := range b.rolls {
		g, target := roll.Group, b.Targets.Group(roll.Group, roll.To, b.Properties.Nodes)
		if roll.To != kubernetes || target == nil || finished(g, target) {
			continue
		}
		from := fmt.Sprintf("%s (%s)", g.Version, cmp.Or(g.Release, "unknown release"))
		if i > 0 && b.rolls[i-1].Group.Name == g.Name {
			from = b.rolls[i-1].To.String()
		}
		steps = append(steps, Step{Object: Object{ManagedGroup, g.Name}, From: from, To: target.String(), Kubernetes: kubernetes, Busy: g.Busy()})
	}
	b.stage("node groups to "+kubernetes.String(), b.Properties.Nodes.MaxParallelGroups, steps)
}

func finished(g nodegroup.Group, target *nodegroup.Target) bool {
	if target.Done {
		return g.Custom() || g.Version >= target.Version
	}
	return target.Reached(g) && !g.Busy()
}
