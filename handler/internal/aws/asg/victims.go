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
	// The last old nodes repay the surge. In one batch with the others, they would sway which zones are refilled.
	refilled := weight(r.old) - r.Owed
	var homeless *kube.Pod
	for candidates := r.candidates(victims); len(candidates) > 0 && !r.Paused; candidates = candidates[1:] {
		if refilled > 0 && weight(victims) >= refilled {
			break
		}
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
	case r.Paused && (len(r.old) > 0 || r.Owed > 0):
		return nil, "the health gate", nil
	case len(r.old) == 0:
		waiting, err := r.level(ctx)
		return nil, waiting, err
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

// preference keeps the zones level. Auto Scaling refills the zone that a node was taken from, so an old
// node goes from the zone with the most old ones left, which no late refill can skew, and then with the
// fewest new ones. A surplus node goes from the fullest.
func (r *Roll) preference(victims []*Instance) func(a, b *Instance) int {
	left := map[string]int{}
	for _, i := range r.old {
		if !slices.Contains(victims, i) {
			left[i.Zone] += i.Weight
		}
	}
	rank := map[string]int{}
	for _, i := range r.Instances {
		switch victim := slices.Contains(victims, i); {
		case len(r.old) == 0 && !victim:
			rank[i.Zone] -= i.Weight
		case len(r.old) > 0 && (victim || slices.Contains(r.fresh, i)):
			rank[i.Zone] += i.Weight
		}
	}
	return func(a, b *Instance) int {
		return cmp.Or(
			cmp.Compare(left[b.Zone], left[a.Zone]),
			cmp.Compare(rank[a.Zone], rank[b.Zone]),
			cmp.Compare(len(r.Layout.Movable(a.Node)), len(r.Layout.Movable(b.Node))),
		)
	}
}

// level adds a node, which the emptiest zone gets, if the roll has left the zones so uneven that
// AZRebalance would terminate one undrained. Repaying it then drains one in the fullest.
func (r *Roll) level(ctx context.Context) (waiting string, _ error) {
	counts := make([]int, len(r.Zones))
	for z, zone := range r.Zones {
		counts[z] = len(where(r.fresh, func(i *Instance) bool { return i.Zone == zone }))
	}
	// A zone without instances has no capacity, and the count bounds the tries in one that has little.
	if !r.ledger.Suspended || r.Surge.None() || r.Levelled >= len(counts) || slices.Min(counts) == 0 || slices.Max(counts)-slices.Min(counts) < 2 {
		return "", nil
	}
	r.Levelled++
	return "a node in its emptiest zone", r.resize(ctx, r.fresh[0].Weight)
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
