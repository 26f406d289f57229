package autoscaling

import (
	"cmp"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// Managed reports whether the node belongs to a managed group.
func (n Node) Managed() bool { return n.Nodegroup != "" }

// GroupName is the name of the node's managed group, or else of its Auto Scaling group.
func (n Node) GroupName() string { return cmp.Or(n.Nodegroup, n.Group) }

// Nodes lists the running instances of all a cluster's groups, whether or not they have joined yet.
func (s *Service) Nodes(cluster string) (nodes []Node) {
	for _, g := range s.groups {
		if g.cluster == cluster {
			nodes = append(nodes, g.Nodes()...)
		}
	}
	return nodes
}

// Nodes lists the running instances, oldest first.
func (g *Group) Nodes() (nodes []Node) {
	for _, m := range g.active() {
		nodes = append(nodes, m.Node)
	}
	return nodes
}

// Record journals that an instance has reached a stage.
func (s *Service) Record(n Node, stage journal.NodeStage) {
	s.Journal.Add(journal.NodeEvent{
		Stage: stage, At: s.Clock.Now(), Cluster: n.Cluster, Group: n.GroupName(), Managed: n.Managed(),
		Node: n.Hostname, Zone: n.Zone, Kubelet: n.Kubelet,
	})
}
