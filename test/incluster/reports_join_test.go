package incluster_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// https://github.com/kubernetes-sigs/aws-efs-csi-driver/issues/1320
// The EFS driver sometimes fails to remove its startup taint, which leaves a node Ready and useless.
// No pod should be given up for such a node, and no second one bought. A taint that is only late is waited for.
func TestReportAStartupTaintThatStaysCostsNoPod(t *testing.T) {
	long.Only(t)
	const taint = "efs.csi.aws.com/agent-not-ready"
	c := start(t, "scalingGroups: {web: {size: 1, max: 4}}")
	c.Deploy(t, service("cart", 2, ""))
	c.Settle(t)
	taintNode := func(node *lab.Node) { node.Taints = []corev1.Taint{{Key: taint, Effect: corev1.TaintEffectNoExecute}} }

	c.Joining = taintNode
	v := c.Judge(`
upgrade: {Version: "1.33", Nodes: {JoinTimeoutMinutes: 5}}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [` + taint + `], count: {launched web: 1}}`)
	equal(t, "evictions", len(v.Evictions), 0)
	didNoHarm(t, v)

	// Whether the first new node was kept or not, the driver now takes three minutes.
	untaintLater := func() {
		c.Clock.After(3*time.Minute, func() {
			for _, node := range nodeNames(c) {
				if strings.Contains(c.Get("get", "node", node, "-o", "jsonpath={.spec.taints}"), taint) {
					c.Get("taint", "node", node, taint+"-")
				}
			}
		})
	}
	untaintLater()
	c.Joining = func(node *lab.Node) {
		taintNode(node)
		untaintLater()
	}
	cameThrough(t, c.Judge(`
upgrade: {Version: "1.33", Nodes: {JoinTimeoutMinutes: 60}}
expect: {status: Complete, atMost: {launched web: 1}, scalingGroups: {web: 1.33 size 1 max 4}}`))
}

// https://github.com/kubernetes-retired/kube-aws/issues/891
// A pod that starts on a new node before kube2iam gets the node's IAM role, and crashes until someone deletes it.
// So no pod should be evicted until that DaemonSet is Ready on the node that is to take it.
func TestReportNoPodMovesBeforeADaemonSetIsReadyOnTheNewNode(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 1, max: 4}}")
	c.Deploy(t, service("cart", 2, ""), lab.DaemonSet{Name: "kube2iam"})
	c.Settle(t)
	c.Get("patch", "daemonset/kube2iam", "-p", `{"spec": {
		"updateStrategy": {"type": "OnDelete", "rollingUpdate": null},
		"template": {"metadata": {"annotations": {"`+lab.WaitingAnnotation+`": "ContainerCreating"}}}}}`)

	var released atomic.Bool
	c.Joining = func(*lab.Node) {
		c.Clock.After(2*time.Minute, func() {
			eventually(t, c, "ContainerCreating", "get", "pods", "-o", "jsonpath={..waiting.reason}")
			released.Store(true)
			c.Get("annotate", "pods", "--all", lab.WaitingAnnotation+"-")
		})
	}
	c.OnEviction(func(e *policyv1.Eviction) {
		if !released.Load() {
			t.Errorf("pod %s was evicted before kube2iam ran on the new node", e.Name)
		}
	})
	cameThrough(t, c.Judge(`{upgrade: {Version: "1.33", Nodes: {JoinTimeoutMinutes: 60}}, expect: {status: Complete, count: {launched web: 1}}}`))
}

// https://github.com/kubernetes/kubernetes/issues/29218
// Labels that were put on nodes by hand went with those nodes, and every Deployment that selected one went down.
// The pods should stay where they run, and the failure name the label. More nodes would lack it too.
func TestReportALabelThatNewNodesLackCostsNoPod(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 2, max: 6}}")
	c.Get("label", "nodes", "--all", "example.com/tier=front")
	cart := service("cart", 2, "")
	cart.Pod.NodeSelector = map[string]string{"example.com/tier": "front"}
	c.Deploy(t, cart)
	c.Settle(t)

	v := c.Judge(`
upgrade: {Version: "1.33", Nodes: {Surge: 1, JoinTimeoutMinutes: 5}}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [shop/cart, example.com/tier], atMost: {launched web: 1}, never: [instance web 1.32]}`)
	equal(t, "evictions", len(v.Evictions), 0)
	didNoHarm(t, v)
}
