// Package bluegreen moves pods from an old group to a new one, and retires the old group's role.
package bluegreen

import (
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// Unready says why the new group cannot take the old one's pods yet, or is empty if it can.
// With force, it need not have room.
func Unready(old, next plan.NodeSet, layout drain.Layout, force bool) string {
	ready := slices.DeleteFunc(slices.Clone(next.Nodes), func(n *kube.Node) bool { return !n.Ready() })
	if len(ready) < next.Size {
		return fmt.Sprintf("%s has %d of %d nodes Ready", next.Object, len(ready), next.Size)
	}
	room := layout.Room(ready)
	for _, n := range old.Nodes {
		if pod := room.Reserve(n); pod != nil && (!force || len(ready) == 0) {
			return fmt.Sprintf("%s has no node with room for pod %s that suits its selectors, tolerations and volumes", next.Object, pod)
		}
	}
	return ""
}

// Next lists the nodes to drain: those begun, and more until batch of them still hold pods.
// None is terminated before all are empty, so a rollback finds the old group whole.
func Next(old plan.NodeSet, layout drain.Layout, batch int) (nodes []*kube.Node) {
	for _, n := range old.Nodes {
		if n.Draining() {
			nodes = append(nodes, n)
			batch -= min(len(layout.Movable(n)), 1)
		}
	}
	for _, n := range old.Nodes {
		if cost := min(len(layout.Movable(n)), 1); !n.Draining() && batch >= cost {
			nodes, batch = append(nodes, n), batch-cost
		}
	}
	return nodes
}
