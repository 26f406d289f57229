package asg

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// victims lists the instances to drain: those under way, and as many more as have a Ready replacement.
// With neither victims nor anything to wait for, the roll is over.
func (r *Roll) victims(ctx context.Context) (victims []*Instance, waiting string, _ error) {
	victims = where(r.Instances, func(i *Instance) bool { return i.draining() && (slices.Contains(r.old, i) || !i.Node.Marks().Manual) })
	room := r.Layout.Room(r.Nodes)
	for _, n := range r.Nodes {
		if n.Draining() {
			room.Reserve(n)
		}
	}

	serving := weight(r.old) + weight(where(r.fresh, (*Instance).ready)) - weight(victims)
	spare := serving - (r.Desired - r.Owed)
	var homeless *kube.Pod
	for candidates := r.candidates(victims); len(candidates) > 0 && !r.Paused; candidates = candidates[1:] {
		slices.SortStableFunc(candidates, r.preference(victims))
		i := candidates[0]
		inPlace := r.Surge.None() && spare >= 0 && len(victims) == 0
		if !inPlace && (i.Weight > spare || !r.proven()) {
			continue
		}
		if i.Node == nil { // It never joined, so there is nothing to drain.
			return victims, "instance " + i.ID + " to go", r.retire(ctx, i)
		}
		if !inPlace && !r.Force {
			if pod := room.Reserve(i.Node); pod != nil {
				homeless = pod
				continue
			}
		}
		victims, spare = append(victims, i), spare-i.Weight
	}

	switch {
	case len(victims) > 0:
		return victims, "", nil
	case r.short() > 0:
		return nil, fmt.Sprintf("new nodes to be Ready (%d old left)", len(r.old)), nil
	case len(r.old) == 0:
		return nil, "", nil
	case r.Paused:
		return nil, "the health gate", nil
	}
	return nil, "one more new node, to make room", r.widen(ctx, homeless)
}

// candidates are the old instances. When others took those away, the surge is repaid with fresh ones.
func (r *Roll) candidates(victims []*Instance) []*Instance {
	pool := r.old
	if len(r.old) == 0 {
		pool = where(r.fresh, func(i *Instance) bool { return i.ready() && i.Weight <= r.Owed-weight(victims) })
	}
	return where(pool, func(i *Instance) bool { return !slices.Contains(victims, i) })
}

// preference takes from the fullest zone. That keeps the zones level, and as Auto Scaling launches
// into the emptiest, it brings new nodes to the zones that still have old ones.
func (r *Roll) preference(victims []*Instance) func(a, b *Instance) int {
	inZone := map[string]int{}
	for _, i := range where(r.Instances, func(i *Instance) bool { return !slices.Contains(victims, i) }) {
		inZone[i.Zone] += i.Weight
	}
	return func(a, b *Instance) int {
		fewerPods := cmp.Compare(len(r.Layout.Movable(a.Node)), len(r.Layout.Movable(b.Node)))
		if len(r.old) == 0 {
			return fewerPods
		}
		return cmp.Or(cmp.Compare(inZone[b.Zone], inZone[a.Zone]), fewerPods)
	}
}

// widen surges by one more when no old node can go, as when a volume needs a node in its own zone.
// Auto Scaling cannot be asked for a zone, but two more in each is sure to bring one.
func (r *Roll) widen(ctx context.Context, homeless *kube.Pod) error {
	unit := slices.MaxFunc(r.old, func(a, b *Instance) int { return cmp.Compare(a.Weight, b.Weight) }).Weight
	if limit := (r.Surge.Of(len(r.Instances)) + 2*len(r.Zones)) * unit; r.Owed < limit && !r.Surge.None() {
		return r.resize(ctx, unit)
	}
	if homeless == nil {
		return NotJoined("its new nodes do not stay Ready; check their kubelets")
	}
	return drain.Stuck{fmt.Sprintf(
		"node %s: pod %s fits on no new node; check its requests, selectors, tolerations and volumes, or set Nodes.Force", homeless.Node, homeless)}
}
