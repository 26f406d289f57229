package kubernetes

import "github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"

// Ready implements [eks.Kubernetes]. A node is Ready from the moment it joins.
func (s *Server) Ready(n autoscaling.Node) bool { return s.nodes[n.Cluster][n.Hostname] != nil }

// Cordon implements [eks.Kubernetes].
func (s *Server) Cordon(n autoscaling.Node) { s.setUnschedulable(n, true) }

// Uncordon implements [eks.Kubernetes].
func (s *Server) Uncordon(n autoscaling.Node) { s.setUnschedulable(n, false) }

func (s *Server) setUnschedulable(n autoscaling.Node, unschedulable bool) {
	node := s.nodes[n.Cluster][n.Hostname].DeepCopy()
	if node == nil {
		return
	}
	node.Spec.Unschedulable = unschedulable
	s.cordonedByEKS[n.Hostname] = unschedulable
	s.put(n.Cluster, node)
}

// Evict implements [eks.Kubernetes]. There are no pods.
func (*Server) Evict(autoscaling.Node) (empty bool) { return true }

// DeletePods implements [eks.Kubernetes].
func (*Server) DeletePods(autoscaling.Node) {}
