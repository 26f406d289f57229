package plan

import (
	"cmp"
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// Roll is a set of nodes that may have to be replaced, and the Kubernetes version at which.
type Roll struct {
	NodeSet
	To minor.Version
}

// Rolls says which targets Build needs. Finding a target takes calls, so that is left to the caller.
func Rolls(in Input) (groups []Roll) {
	for _, roll := range newBuilder(in).rolls {
		if roll.IsGroup() && roll.Left == "" && in.Only.admits(roll.Object) {
			groups = append(groups, roll)
		}
	}
	return groups
}

// route decides at which versions a set is replaced, so that no hop breaks the skew policy.
func (b *builder) route(set NodeSet) {
	p := b.Properties
	live := b.Cluster.Version
	at := cmp.Or(set.Lowest, live)
	paired := p.Scope.Nodes() && set.IsGroup() && p.Nodes.Retires(set.Name)
	switch {
	case paired:
		b.routeMove(set, at)
	case p.Version < live:
		b.routeBack(set)
	case set.Left != "" || set.Kind == Pool:
		if p.Version > live && p.Version-at > minor.KubeletSkew && set.counts() && !set.AutoMode() {
			b.findings.Add(finding.KubeletSkew, finding.Blocker, set.String(),
				fmt.Sprintf("this resource does not roll it on the way (%s), and nodes on %s support a control plane up to %s",
					cmp.Or(set.Left, "Karpenter does that"), at, at+minor.KubeletSkew),
				fmt.Sprintf("bring it to %s or later first", p.Version-minor.KubeletSkew))
		}
		if set.Left == "" && at < p.Version && b.Work.Converges() {
			b.rolls = append(b.rolls, Roll{set, p.Version})
		}
	default:
		b.routeUp(set, at)
	}
}

func (b *builder) routeUp(set NodeSet, at minor.Version) {
	goal := b.Properties.Version
	for hop := b.Cluster.Version + 1; hop <= goal; hop++ {
		levelled := hop-1 == b.LevelAt && at < hop-1 && set.Kind != ScalingGroup // EKS does not see those.
		if hop-at > minor.KubeletSkew || levelled {
			at = hop - 1
			b.rolls = append(b.rolls, Roll{set, at})
		} else if b.unfinished(set, hop-1) {
			b.rolls = append(b.rolls, Roll{set, hop - 1})
		}
	}
	lags := at < goal || b.unfinished(set, goal)
	catchesUp := b.Work.Converges() || (set.Kind == Fargate && b.Work.Fargate)
	refreshed := set.IsGroup() && (b.Work.Refresh || b.Work.NamesGroup(set.Name))
	if (lags && catchesUp) || refreshed {
		b.rolls = append(b.rolls, Roll{set, goal})
	}
}

func (b *builder) unfinished(set NodeSet, kubernetes minor.Version) bool {
	switch nodes := b.Properties.Nodes; set.Kind {
	case ManagedGroup:
		t := b.Targets.Group(b.Group(set.Name), kubernetes, nodes)
		return t != nil && !t.Done && kubernetes == b.Properties.Version
	case ScalingGroup:
		g := b.ScalingGroup(set.Name)
		t := b.Targets.ScalingGroup(g, kubernetes, nodes)
		return t != nil && !t.Done && (kubernetes == b.Properties.Version || g.Changed())
	default:
		return false
	}
}

// routeMove empties an old group at the end, when the new one is up to date, unless it cannot wait that long.
func (b *builder) routeMove(set NodeSet, at minor.Version) {
	goal := b.Properties.Version
	g := b.ScalingGroup(set.Name)
	emptied := set.Size == 0 && (set.Kind == ManagedGroup || g.Max == 0)
	if !emptied && (b.Work.Converges() || b.Work.Downgrade || b.Work.NamesGroup(set.Name)) {
		b.rolls = append(b.rolls, Roll{set, min(goal, max(at+minor.KubeletSkew, b.Cluster.Version))})
	}
}

func (b *builder) routeBack(set NodeSet) {
	switch goal := b.Properties.Version; {
	case set.AutoMode():
	case set.IsGroup() && set.Left == "" && (set.Highest > goal || b.unfinished(set, goal)):
		b.rolls = append(b.rolls, Roll{set, goal})
	case set.Highest > goal && set.counts() && b.Properties.Scope.ControlPlane():
		b.findings.Add(finding.KubeletSkew, finding.Blocker, set.String(),
			fmt.Sprintf("it runs %s, and this resource cannot take it back (%s)", set.Highest, cmp.Or(set.Left, "it follows the control plane")),
			fmt.Sprintf("bring it to %s first: a kubelet is never newer than the control plane", goal))
	}
}
