package drain

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// Room estimates whether pods can be scheduled elsewhere. It knows requests, selectors, taints and the
// zones of volumes, but not affinity between pods: for that, PDBs are the safeguard.
type Room struct {
	layout Layout
	nodes  []*cluster.Node
	free   map[*cluster.Node]resources
}

// resources are in thousandths of their units.
type resources map[corev1.ResourceName]int64

// without returns what is left after the pod's requests.
func (r resources) without(p *cluster.Pod) resources {
	left := maps.Clone(r)
	left[corev1.ResourcePods] -= 1000
	for name, quantity := range p.Requests {
		left[name] -= quantity.MilliValue()
	}
	return left
}

func (r resources) enoughFor(p *cluster.Pod) bool {
	for name, quantity := range p.Requests {
		if r[name] < quantity.MilliValue() {
			return false
		}
	}
	return r[corev1.ResourcePods] > 0
}

// Room measures what is free on those of the nodes that are Ready, not cordoned and not outdated.
func (l Layout) Room(nodes []*cluster.Node) *Room {
	r := &Room{layout: l, free: map[*cluster.Node]resources{}}
	for _, n := range nodes {
		if !n.Ready() || n.Spec.Unschedulable || n.Outdated() {
			continue
		}
		free := resources{}
		for name, quantity := range n.Status.Allocatable {
			free[name] = quantity.MilliValue()
		}
		for _, p := range l[n.Name] {
			if !p.Stopped {
				free = free.without(p)
			}
		}
		r.nodes = append(r.nodes, n)
		r.free[n] = free
	}
	return r
}

// Reserve reserves room for all of a node's pods. If there is none for some pod, it reserves nothing and returns that pod.
func (r *Room) Reserve(from *cluster.Node) (unschedulablePod *cluster.Pod) {
	var recreated []*cluster.Pod
	for _, p := range r.layout.Movable(from) {
		if p.Owner != nil && p.Deleted == nil {
			recreated = append(recreated, p)
		}
	}
	slices.SortStableFunc(recreated, hardestFirst)

	before := map[*cluster.Node]resources{}
	for _, p := range recreated {
		to := r.nodeFor(p, from)
		if to == nil {
			maps.Copy(r.free, before)
			return p
		}
		if before[to] == nil {
			before[to] = r.free[to]
		}
		r.free[to] = r.free[to].without(p)
	}
	return nil
}

// hardestFirst orders pods by their number of volumes, then by CPU, then by memory.
func hardestFirst(a, b *cluster.Pod) int {
	return cmp.Or(
		cmp.Compare(len(b.Claims), len(a.Claims)),
		b.Requests.Cpu().Cmp(*a.Requests.Cpu()),
		b.Requests.Memory().Cmp(*a.Requests.Memory()),
	)
}

func (r *Room) nodeFor(p *cluster.Pod, from *cluster.Node) *cluster.Node {
	for _, n := range r.nodes {
		if n != from && r.free[n].enoughFor(p) && canMove(p, from, n) {
			return n
		}
	}
	return nil
}

func canMove(p *cluster.Pod, from, to *cluster.Node) bool {
	// Block storage is attached to a node and lives in one zone. File systems are neither.
	boundToZone := len(p.Claims) > 0 && len(from.Status.VolumesAttached) > 0
	if boundToZone && to.Zone() != from.Zone() {
		return false
	}
	binding := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	_, untolerated := schedulinghelper.FindMatchingUntoleratedTaint(klog.Logger{}, to.Spec.Taints, p.Tolerations, binding, true)
	selected, _ := p.Affinity.Match(&to.Node) // An invalid selector matches no node.
	return selected && !untolerated
}
