package drain

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// Layout is which pods are on which node.
type Layout map[string][]*cluster.Pod

// NewLayout sorts pods by node.
func NewLayout(pods []*cluster.Pod) Layout {
	l := Layout{}
	for _, p := range pods {
		l[p.Node] = append(l[p.Node], p)
	}
	return l
}

// Movable lists the pods that have to leave a node before it can go.
func (l Layout) Movable(n *cluster.Node) []*cluster.Pod {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l[n.Name]), func(p *cluster.Pod) bool { return !p.Movable() })
}

// OnePerOwner picks the nodes to drain where no surge covers the gap: those begun, and for each
// workload that has all of its pods Ready, one more.
func (l Layout) OnePerOwner(nodes []*cluster.Node) (picked []*cluster.Node) {
	unsettled := map[types.UID]bool{}
	unsettle := func(pods []*cluster.Pod, all bool) {
		for _, p := range pods {
			if p.Owner != nil && p.Movable() && (all || !p.Ready || p.Deleted != nil) {
				unsettled[p.Owner.UID] = true
			}
		}
	}
	for _, pods := range l {
		unsettle(pods, false)
	}
	for _, begun := range []bool{true, false} {
		for _, n := range nodes {
			waits := slices.ContainsFunc(l.Movable(n), func(p *cluster.Pod) bool { return p.Owner != nil && p.Ready && unsettled[p.Owner.UID] })
			if n.Draining() == begun && (begun || !waits) {
				picked = append(picked, n)
				unsettle(l[n.Name], true)
			}
		}
	}
	return picked
}

// Room estimates whether pods have somewhere to go. It knows requests, selectors, taints and the
// zones of volumes, but not rules between pods: for those, budgets are the safeguard.
type Room struct {
	layout Layout
	nodes  []*cluster.Node
	free   map[*cluster.Node]amounts
}

// amounts are resources in thousandths.
type amounts map[corev1.ResourceName]int64

func (a amounts) take(p *cluster.Pod) amounts {
	left := maps.Clone(a)
	left[corev1.ResourcePods] -= 1000
	for name, quantity := range p.Requests {
		left[name] -= quantity.MilliValue()
	}
	return left
}

func (a amounts) hold(p *cluster.Pod) bool {
	for name, quantity := range p.Requests {
		if a[name] < quantity.MilliValue() {
			return false
		}
	}
	return a[corev1.ResourcePods] > 0
}

// Room measures what is free on those of the nodes that take pods and are not on their way out.
func (l Layout) Room(nodes []*cluster.Node) *Room {
	r := &Room{layout: l, free: map[*cluster.Node]amounts{}}
	for _, n := range nodes {
		if !n.Ready() || n.Spec.Unschedulable || n.Outdated() {
			continue
		}
		free := amounts{}
		for name, quantity := range n.Status.Allocatable {
			free[name] = quantity.MilliValue()
		}
		for _, p := range l[n.Name] {
			if !p.Stopped {
				free = free.take(p)
			}
		}
		r.nodes, r.free[n] = append(r.nodes, n), free
	}
	return r
}

// Reserve sets room aside for all of a node's pods. If one has none, it reserves nothing and returns that pod.
func (r *Room) Reserve(from *cluster.Node) (unschedulablePod *cluster.Pod) {
	pods := slices.DeleteFunc(r.layout.Movable(from), func(p *cluster.Pod) bool { return p.Owner == nil || p.Deleted != nil })
	slices.SortStableFunc(pods, func(a, b *cluster.Pod) int {
		return cmp.Or(len(b.Claims)-len(a.Claims), b.Requests.Cpu().Cmp(*a.Requests.Cpu()), b.Requests.Memory().Cmp(*a.Requests.Memory()))
	})
	before := map[*cluster.Node]amounts{}
	for _, p := range pods {
		i := slices.IndexFunc(r.nodes, func(n *cluster.Node) bool { return n != from && r.free[n].hold(p) && suits(n, p, from) })
		if i < 0 {
			maps.Copy(r.free, before)
			return p
		}
		if n := r.nodes[i]; before[n] == nil {
			before[n] = r.free[n]
		}
		r.free[r.nodes[i]] = r.free[r.nodes[i]].take(p)
	}
	return nil
}

func suits(n *cluster.Node, p *cluster.Pod, from *cluster.Node) bool {
	// Block storage is attached to a node and lives in one zone. File systems are neither.
	if len(p.Claims) > 0 && len(from.Status.VolumesAttached) > 0 && n.Zone() != from.Zone() {
		return false
	}
	_, repelled := schedulinghelper.FindMatchingUntoleratedTaint(klog.Logger{}, n.Spec.Taints, p.Tolerations, func(t *corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule
	}, true)
	wanted, _ := p.Affinity.Match(&n.Node)
	return wanted && !repelled
}
