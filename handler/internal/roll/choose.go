package roll

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
)

// toDrain lists the instances to drain: those under way, and as many more as have a Ready replacement.
// With neither victims nor anything to wait for, the roll is over.
func (r *Roll) toDrain(ctx context.Context) (toDrain []*cluster.Instance, waiting string, _ error) {
	toDrain = cluster.Select(r.Instances, func(i *cluster.Instance) bool {
		return i.Draining() && (slices.Contains(r.old, i) || !i.Node.Marks().Manual)
	})
	room := r.Layout.Room(r.Nodes)
	for _, n := range r.Nodes {
		if n.Draining() {
			room.Reserve(n)
		}
	}

	serving := cluster.Capacity(r.old) + cluster.Capacity(cluster.Select(r.fresh, (*cluster.Instance).Ready)) - cluster.Capacity(toDrain)
	spare := serving - (r.Desired - r.SurgeCapacity)
	// The last old nodes repay the surge. In one batch with the others, they would sway which zones are refilled.
	refilled := cluster.Capacity(r.old) - r.SurgeCapacity
	var unschedulablePod *cluster.Pod
	for candidates := r.candidates(toDrain); len(candidates) > 0 && !r.Paused; candidates = candidates[1:] {
		if refilled > 0 && cluster.Capacity(toDrain) >= refilled {
			break
		}
		slices.SortStableFunc(candidates, r.preference(toDrain))
		i := candidates[0]
		inPlace := r.Surge.None() && spare >= 0 && len(toDrain) == 0
		if !inPlace && (i.Weight > spare || !r.proven()) {
			continue
		}
		if i.Node == nil { // It never joined, so there is nothing to drain.
			return toDrain, "instance " + i.ID + " to go", r.terminateOld(ctx, i)
		}
		if !inPlace && !r.Force {
			if pod := room.Reserve(i.Node); pod != nil {
				unschedulablePod = pod
				continue
			}
		}
		toDrain, spare = append(toDrain, i), spare-i.Weight
	}

	switch {
	case len(toDrain) > 0:
		return toDrain, "", nil
	case r.short() > 0:
		return nil, fmt.Sprintf("new nodes to be Ready (%d old left)", len(r.old)), nil
	case r.Paused && (len(r.old) > 0 || r.SurgeCapacity > 0):
		return nil, "the health gate", nil
	case len(r.old) == 0:
		waiting, err := r.level(ctx)
		return nil, waiting, err
	}
	return nil, "one more new node, to make room", r.widen(ctx, unschedulablePod)
}

// candidates are the old instances. When others took those away, the surge is repaid with fresh ones.
func (r *Roll) candidates(toDrain []*cluster.Instance) []*cluster.Instance {
	pool := r.old
	if len(r.old) == 0 {
		pool = cluster.Select(r.fresh, func(i *cluster.Instance) bool {
			return i.Ready() && i.Weight <= r.SurgeCapacity-cluster.Capacity(toDrain)
		})
	}
	return cluster.Select(pool, func(i *cluster.Instance) bool { return !slices.Contains(toDrain, i) })
}

// preference keeps the zones level. Auto Scaling refills the zone that a node was taken from, so an old
// node goes from the zone with the most old ones left, which no late refill can skew, and then with the
// fewest new ones. A surplus node goes from the fullest.
func (r *Roll) preference(toDrain []*cluster.Instance) func(a, b *cluster.Instance) int {
	left := map[string]int{}
	for _, i := range r.old {
		if !slices.Contains(toDrain, i) {
			left[i.Zone] += i.Weight
		}
	}
	rank := map[string]int{}
	for _, i := range r.Instances {
		switch victim := slices.Contains(toDrain, i); {
		case len(r.old) == 0 && !victim:
			rank[i.Zone] -= i.Weight
		case len(r.old) > 0 && (victim || slices.Contains(r.fresh, i)):
			rank[i.Zone] += i.Weight
		}
	}
	return func(a, b *cluster.Instance) int {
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
		counts[z] = len(cluster.Select(r.fresh, func(i *cluster.Instance) bool { return i.Zone == zone }))
	}
	// A zone without instances has no capacity, and the count bounds the tries in one that has little.
	if !r.rollState.Suspended || r.Surge.None() || r.Levelled >= len(counts) || slices.Min(counts) == 0 || slices.Max(counts)-slices.Min(counts) < 2 {
		return "", nil
	}
	r.Levelled++
	return "a node in its emptiest zone", r.resize(ctx, r.fresh[0].Weight)
}

// widen surges by one more when no old node can go, as when a volume needs a node in its own zone.
// Auto Scaling cannot be asked for a zone, but two more in each is sure to bring one.
func (r *Roll) widen(ctx context.Context, unschedulablePod *cluster.Pod) error {
	unit := slices.MaxFunc(r.old, func(a, b *cluster.Instance) int { return cmp.Compare(a.Weight, b.Weight) }).Weight
	if limit := (r.Surge.Of(len(r.Instances)) + 2*len(r.Zones)) * unit; r.SurgeCapacity < limit && !r.Surge.None() {
		return r.resize(ctx, unit)
	}
	if unschedulablePod == nil {
		return NotJoined("its new nodes do not stay Ready; check their kubelets")
	}
	return drain.Stuck{Refused: []drain.BlockedPod{{Pod: unschedulablePod, Reason: drain.NoRoom}}}
}
