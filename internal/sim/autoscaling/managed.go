package autoscaling

import (
	"maps"
	"slices"
	"strconv"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// This is what EKS does to the Auto Scaling group of a managed group when it rolls it.

// NodegroupTag names the managed group that an Auto Scaling group belongs to.
const NodegroupTag = "eks:nodegroup-name"

// Image is what EKS has a group launch.
type Image struct {
	ID      string
	Kubelet minor.Version
	// NeverJoins means that the kubelet does not start, whatever the catalog says of the image.
	NeverJoins bool
}

// SetImage has the group launch an image, from a new version of its launch template.
func (g *Group) SetImage(image Image) {
	t := g.templates[0].LaunchTemplate
	data := maps.Clone(t.Versions[len(t.Versions)-1].Data)
	data["ImageId"] = image.ID
	g.templates[0] = &reference{t, strconv.Itoa(g.service.EC2.AddVersion(t, data).Number)}
	g.image = &image
}

// Grow adds n to the desired capacity and the maximum. The new instances go round the zones,
// beginning with those that have the most, so that each zone with nodes gets one.
func (g *Group) Grow(n int) {
	zones, _ := g.zones()
	slices.Reverse(zones)
	for i := range n {
		g.nextZones = append(g.nextZones, zones[i%len(zones)])
	}
	g.moveCapacity(n)
}

// Shrink takes one off the desired capacity and the maximum. Unless the group is short of an
// instance, Auto Scaling picks a victim.
func (g *Group) Shrink() {
	g.nextZones = g.nextZones[:max(len(g.nextZones)-1, 0)]
	g.moveCapacity(-1)
}

func (g *Group) moveCapacity(by int) {
	g.desired += by
	g.max += by
	g.theirs.desired += by
	g.theirs.max += by
	g.reconsider()
}

// Short reports whether the group has fewer instances than it wants.
func (g *Group) Short() bool { return len(g.active()) < g.desired }

// Joined reports whether an instance of the group has registered as a node.
func (g *Group) Joined(n Node) bool {
	m := g.member(n.ID)
	return m != nil && m.joined
}

// Terminate ends an instance. Its replacement starts in the same zone.
func (g *Group) Terminate(n Node) {
	if m := g.member(n.ID); m != nil && m.state != terminating {
		g.nextZones = append(g.nextZones, m.Zone)
		g.terminate(m, true)
	}
}

// Swap replaces every instance at once, undrained, with one that has joined already.
func (g *Group) Swap() {
	for _, old := range g.active() {
		if m := g.startIn(old.Zone); m != nil {
			g.boot(m, true)
		}
		g.terminate(old, true)
	}
}

// Deleted reports whether the group is gone.
func (g *Group) Deleted() bool { return g.deleted }

// Zones counts the Availability Zones of the group's subnets.
func (g *Group) Zones() int {
	zones, _ := g.zones()
	slices.Sort(zones)
	return len(slices.Compact(zones))
}

// joins reports whether a new instance will become a node.
func (g *Group) joins(m *member) bool {
	if g.image == nil {
		return !g.service.Images.Broken(m.ImageID)
	}
	return !g.image.NeverJoins && m.Kubelet != g.service.Images.BrokenFor
}
