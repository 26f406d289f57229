package incluster_test

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// The new image gives nodes that are Ready, but on which the network agent never is.
// The roll must stop before it moves a pod there.
func TestARollStopsWhenNoPodStartsOnTheNewNodes(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 3}}")
	agent := lab.AWSNode("v1.19.5-eksbuild.3")
	c.Deploy(t, service("cart", 6, ""), agent)
	c.Settle(t)
	// From here on, every new pod of the agent stays unready. Those that run are not touched.
	c.Get("patch", "daemonset/aws-node", "-n", "kube-system", "-p",
		`{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null},"template":{"metadata":{"annotations":{"`+lab.UnreadyAnnotation+`":"true"}}}}}`)
	watcher := c.Watch(t, incluster.Handler)
	c.Play(`
upgrade: {Version: "1.33", Nodes: {JoinTimeoutMinutes: 3}}
expect:
  stack: UPDATE_ROLLBACK_COMPLETE
  code: NotStabilized
  reason: [DaemonSet kube-system/aws-node*]
  count: {launched web: 1}
  scalingGroups: {web: 1.32 size 3}`)
	equal(t, "evictions", len(watcher.AssertClean(t).Evictions), 0)
}
