package drain

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// Layout is the pods on each node, by the node's name. Pods that are not scheduled have the empty name.
type Layout map[string][]*cluster.Pod

// NewLayout sorts pods by node.
func NewLayout(pods []*cluster.Pod) Layout {
	l := Layout{}
	for _, p := range pods {
		l[p.Node] = append(l[p.Node], p)
	}
	return l
}

// Movable lists the pods that have to leave a node before it can be terminated. The node may be nil.
func (l Layout) Movable(n *cluster.Node) (movable []*cluster.Pod) {
	if n == nil {
		return nil
	}
	for _, p := range l[n.Name] {
		if p.Movable() {
			movable = append(movable, p)
		}
	}
	return movable
}

// OnePerOwner picks the nodes to drain where there is no surge: those that are being drained, and
// one more for each workload whose pods are all Ready.
func (l Layout) OnePerOwner(nodes []*cluster.Node) (picked []*cluster.Node) {
	disrupted := l.disruptedOwners()
	pick := func(n *cluster.Node) {
		picked = append(picked, n)
		for _, p := range l.Movable(n) {
			if p.Owner != nil {
				disrupted[p.Owner.UID] = true
			}
		}
	}
	mustWait := func(p *cluster.Pod) bool { return p.Owner != nil && p.Ready && disrupted[p.Owner.UID] }

	for _, n := range nodes {
		if n.Draining() {
			pick(n)
		}
	}
	for _, n := range nodes {
		if !n.Draining() && !slices.ContainsFunc(l.Movable(n), mustWait) {
			pick(n)
		}
	}
	return picked
}

// disruptedOwners finds the controllers with a pod that is terminating or not Ready.
func (l Layout) disruptedOwners() map[types.UID]bool {
	disrupted := map[types.UID]bool{}
	for _, pods := range l {
		for _, p := range pods {
			available := p.Ready && p.Deleted == nil
			if p.Owner != nil && p.Movable() && !available {
				disrupted[p.Owner.UID] = true
			}
		}
	}
	return disrupted
}
