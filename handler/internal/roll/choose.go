package roll

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
)

// replace acts on the choice of instances. With neither a node to drain nor anything to wait for, the roll is over.
func (r *Roll) replace(ctx context.Context) (Status, error) {
	chosen := r.choose()
	unfinished := len(r.old) > 0 || r.capacity.state.SurgeCapacity > 0
	status := Status{Drain: cluster.NodesOf(chosen.toDrain)}
	switch {
	case chosen.withoutNode != nil:
		status.Waiting = "instance " + chosen.withoutNode.ID + " to terminate"
		return status, r.terminate(ctx, chosen.withoutNode)
	case len(chosen.toDrain) > 0:
		return status, nil
	case r.missingCapacity() > 0:
		return Status{Waiting: fmt.Sprintf("new nodes to be Ready (%d old left)", len(r.old))}, nil
	case r.Paused && unfinished:
		return Status{Waiting: "its next batch to be allowed"}, nil
	case len(r.old) > 0:
		return Status{Waiting: "one more new node, to make room"}, r.addRoom(ctx, chosen.unschedulablePod)
	case r.mustBalanceZones():
		// The emptiest zone gets the new node. Removing this surge then drains one in the fullest.
		r.capacity.state.AddedForBalance++
		return Status{Waiting: "a node in its emptiest zone"}, r.capacity.resize(ctx, r.upToDate[0].Weight)
	default:
		return Status{}, nil
	}
}

// choice is the instances that can go now.
type choice struct {
	toDrain []*cluster.Instance
	// withoutNode is an old instance that never joined, so it needs no drain.
	withoutNode *cluster.Instance
	// unschedulablePod kept an instance out of toDrain, because no node has room for it.
	unschedulablePod *cluster.Pod
}

// choose picks the instances that are being drained, and as many more as have a Ready replacement. It changes nothing.
func (r *Roll) choose() (c choice) {
	c.toDrain = cluster.Select(r.Group.Instances, r.beingDrained)
	if r.Paused {
		return c
	}
	room := r.roomLeft()
	surge := r.capacity.state.SurgeCapacity
	serving := cluster.Capacity(r.old) + cluster.Capacity(cluster.Select(r.upToDate, (*cluster.Instance).Ready))
	normalSize := r.Group.Desired - surge
	// The last old instances are not replaced. In one batch with the others, they would change which zones get the replacements.
	toBeReplaced := cluster.Capacity(r.old) - surge
	newNodesWork := launchWorks(r.Group, r.upToDate)

	for candidates := r.candidates(c.toDrain); len(candidates) > 0; candidates = candidates[1:] {
		draining := cluster.Capacity(c.toDrain)
		if toBeReplaced > 0 && draining >= toBeReplaced {
			break
		}
		slices.SortStableFunc(candidates, r.preference(c.toDrain))
		i := candidates[0]
		spare := serving - draining - normalSize
		hasReplacement := newNodesWork && i.Weight <= spare
		// Without surge, one instance at a time goes before its replacement comes.
		goesFirst := r.Surge.None() && spare >= 0 && len(c.toDrain) == 0
		if !hasReplacement && !goesFirst {
			continue
		}
		if i.Node == nil {
			c.withoutNode = i
			break
		}
		if !goesFirst && !r.Force {
			if pod := room.Reserve(i.Node); pod != nil {
				c.unschedulablePod = pod
				continue
			}
		}
		c.toDrain = append(c.toDrain, i)
	}
	return c
}

// beingDrained is false for an up-to-date node that a person drained: the roll must not terminate that.
func (r *Roll) beingDrained(i *cluster.Instance) bool {
	return i.Draining() && (slices.Contains(r.old, i) || !i.Node.Marks().Manual)
}

// roomLeft is the cluster's room after the drains that have begun, in any group.
func (r *Roll) roomLeft() *drain.Room {
	room := r.Layout.Room(r.Nodes)
	for _, n := range r.Nodes {
		if n.Draining() {
			room.Reserve(n)
		}
	}
	return room
}

// candidates are the old instances. If others terminated those, up-to-date ones have to go to remove the surge.
func (r *Roll) candidates(toDrain []*cluster.Instance) []*cluster.Instance {
	from := r.old
	if len(r.old) == 0 {
		surgeLeft := r.capacity.state.SurgeCapacity - cluster.Capacity(toDrain)
		from = cluster.Select(r.upToDate, func(i *cluster.Instance) bool { return i.Ready() && i.Weight <= surgeLeft })
	}
	return cluster.Select(from, func(i *cluster.Instance) bool { return !slices.Contains(toDrain, i) })
}

// preference orders candidates so that the zones stay balanced. Auto Scaling launches a replacement in the zone
// that lost a node. So an old node goes from the zone with the most old ones left, which no late launch can
// change, and then from the zone with the fewest new ones. A surge node goes from the fullest zone.
func (r *Roll) preference(toDrain []*cluster.Instance) func(a, b *cluster.Instance) int {
	staying := func(i *cluster.Instance) bool { return !slices.Contains(toDrain, i) }
	fewerPods := func(a, b *cluster.Instance) int {
		return cmp.Compare(len(r.Layout.Movable(a.Node)), len(r.Layout.Movable(b.Node)))
	}
	if len(r.old) == 0 {
		size := capacityByZone(cluster.Select(r.upToDate, staying))
		return func(a, b *cluster.Instance) int {
			return cmp.Or(cmp.Compare(size[b.Zone], size[a.Zone]), fewerPods(a, b))
		}
	}
	oldLeft := capacityByZone(cluster.Select(r.old, staying))
	// Each instance in toDrain will become a new one in its zone.
	newSoon := capacityByZone(slices.Concat(toDrain, cluster.Select(r.upToDate, staying)))
	return func(a, b *cluster.Instance) int {
		return cmp.Or(
			cmp.Compare(oldLeft[b.Zone], oldLeft[a.Zone]),
			cmp.Compare(newSoon[a.Zone], newSoon[b.Zone]),
			fewerPods(a, b),
		)
	}
}

func capacityByZone(instances []*cluster.Instance) map[string]int {
	capacity := map[string]int{}
	for _, i := range instances {
		capacity[i.Zone] += i.Weight
	}
	return capacity
}

// mustBalanceZones reports whether the zones are so uneven that AZRebalance, once resumed, would terminate a node without a drain.
func (r *Roll) mustBalanceZones() bool {
	state := r.capacity.state
	// The limit on tries is for a zone in which EC2 has little capacity.
	triesLeft := state.AddedForBalance < len(r.Group.Zones)
	if !state.Suspended || r.Surge.None() || !triesLeft {
		return false
	}
	counts := make([]int, len(r.Group.Zones))
	for z, zone := range r.Group.Zones {
		counts[z] = len(cluster.Select(r.upToDate, func(i *cluster.Instance) bool { return i.Zone == zone }))
	}
	fewest, most := slices.Min(counts), slices.Max(counts)
	// In a zone without any instance, EC2 has no capacity.
	return fewest > 0 && most-fewest >= 2
}

// addRoom surges by one more when no old node can go, as when a volume needs a node in its own zone.
// The desired capacity names no zone, but two more nodes for each zone are sure to bring one.
func (r *Roll) addRoom(ctx context.Context, unschedulablePod *cluster.Pod) error {
	heaviest := slices.MaxFunc(r.old, func(a, b *cluster.Instance) int { return cmp.Compare(a.Weight, b.Weight) })
	limit := (r.Surge.Of(len(r.Group.Instances)) + 2*len(r.Group.Zones)) * heaviest.Weight
	switch {
	case !r.Surge.None() && r.capacity.state.SurgeCapacity < limit:
		return r.capacity.resize(ctx, heaviest.Weight)
	case unschedulablePod == nil:
		return NotJoined("its new nodes do not stay Ready; check their kubelets")
	default:
		return drain.Stuck{Refused: []drain.BlockedPod{{Pod: unschedulablePod, Reason: drain.NoRoom}}}
	}
}
