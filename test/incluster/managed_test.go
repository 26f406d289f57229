package incluster_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// The first node's pods leave one at a time. Then the PDB closes, until EKS has given up on the second node.
func TestEKSEvictsUnderAPDBAndFailsWhenItCloses(t *testing.T) {
	c := start(t, "nodegroups: {web: {size: 2}}")
	c.Deploy(t, withPodSpec(service("cart", 4, "1"), func(spec *corev1.PodSpec) {
		spec.TopologySpreadConstraints = spreadOver(corev1.LabelTopologyZone, "cart")
	}))
	c.Settle(t)
	usualPace := c.Pace
	allow := func(disruptions string, pace float64) {
		c.Get("patch", "pdb", "cart", "-n", "shop", "--type=merge", "-p", `{"spec":{"maxUnavailable":`+disruptions+`}}`)
		c.Settle(t)
		c.Pace = pace
	}
	when(c, "node terminated web", func() { allow("0", 1000) })
	when(c, "node kept web", func() { allow("1", usualPace) })

	v := c.Judge(`
upgrade: {Version: "1.33"}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [PodEvictionFailure], nodegroups: {web: 1.32 rolled 0}, count: {node kept: 1}}`)

	for _, e := range journal.All[journal.NodeEvent](v.Entries) {
		if e.Stage == journal.NodeKept && !strings.Contains(v.Reason, e.Node) {
			t.Errorf("the failure does not name node %s: %s", e.Node, v.Reason)
		}
	}
	equal(t, "breaches of the PDB", len(v.Breaches), 0)
	equal(t, "nodes removed", len(v.NodeRemovals), 5)
	for _, removal := range v.NodeRemovals {
		equal(t, "pods on "+removal.Node+" when it was removed", len(removal.Pods), 0)
	}
	equal(t, "schedulable nodes", len(strings.Fields(c.Get("get", "nodes", "--field-selector=spec.unschedulable=false", "-o", "name"))), 2)
}
