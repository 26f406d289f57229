package incluster_test

import (
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// A GitOps tool owns cluster-autoscaler, and puts its replica back. The roll must notice, and pause it
// again or shield the nodes, or the autoscaler is free to remove the empty surge nodes.
func TestAnAutoscalerThatIsPutBackIsStillFendedOff(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 2}}")
	c.Deploy(t, service("cart", 2, "1"), lab.ClusterAutoscaler("v1.32.0"))
	c.Get("annotate", "-n", "kube-system", "deployment/cluster-autoscaler", "argocd.argoproj.io/tracking-id=platform")
	c.Settle(t)
	when(c, "launched web", func() { c.Get("scale", "-n", "kube-system", "deployment/cluster-autoscaler", "--replicas=1") })
	when(c, "instance web", func() {
		shields := c.Get("get", "nodes", "-o", `jsonpath={..cluster-autoscaler\.kubernetes\.io/scale-down-disabled}`)
		if running := replicas(c); !strings.Contains(running, "cluster-autoscaler=0") && shields == "" {
			t.Errorf("in mid-roll %s, and no node is shielded", running)
		}
	})
	c.Play(`{upgrade: {Version: "1.33"}, expect: {status: Complete, message: [undid the pause of kube-system/cluster-autoscaler]}}`)
}
