package incluster_test

import (
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// spoilNewPods keeps every later pod of a Deployment in shop from becoming Ready. Those that run are not touched.
func spoilNewPods(c *incluster.Cluster, deployment string) {
	c.Get("rollout", "pause", "deployment/"+deployment, "-n", "shop")
	c.Get("patch", c.Get("get", "replicasets", "-n", "shop", "-l", "app="+deployment, "-o", "name"), "-n", "shop", "-p",
		`{"spec":{"template":{"metadata":{"annotations":{"`+lab.UnreadyAnnotation+`":"true"}}}}}`)
}

// mendPods undoes that, also for the pods that exist.
func mendPods(c *incluster.Cluster, deployment string) {
	c.Get("patch", c.Get("get", "replicasets", "-n", "shop", "-l", "app="+deployment, "-o", "name"), "-n", "shop", "-p",
		`{"spec":{"template":{"metadata":{"annotations":{"`+lab.UnreadyAnnotation+`":null}}}}}`)
	c.Get("annotate", "pods", "-n", "shop", "-l", "app="+deployment, lab.UnreadyAnnotation+"-")
}

func readyInShop(c *incluster.Cluster) int {
	return strings.Count(c.Get("get", "pods", "-n", "shop", "-o", "jsonpath={..containerStatuses[*].ready}"), "true")
}

func TestMovedPodsThatDoNotComeBackStopTheRollAndEveryRedeploy(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 2}}")
	c.Deploy(t, service("cart", 4, ""))
	c.Settle(t)
	spoilNewPods(c, "cart")
	const failing = `
upgrade: {Version: "1.33", Nodes: {Surge: 2, JoinTimeoutMinutes: 30, Drain: {TimeoutMinutes: 2}}}
expect:
  stack: UPDATE_ROLLBACK_COMPLETE
  code: NotStabilized
  reason: ["Deployment shop/cart*pod shop/cart-*running, but not ready", "WorkloadHealth:shop/cart"]
  message: [Not Ready again*Deployment shop/cart]
  never: [instance web 1.32]`
	c.Play(failing)
	serving := readyInShop(c)
	if serving == 0 {
		t.Error("no pod serves any more")
	}

	watcher := c.Watch(t, incluster.Handler)
	c.Play(failing)
	equal(t, "evictions by the redeploy", len(watcher.AssertClean(t).Evictions), 0)
	equal(t, "Ready pods", readyInShop(c), serving)

	mendPods(c, "cart")
	c.Play(`{upgrade: {Version: "1.33"}, expect: {status: Complete, scalingGroups: {web: 1.33 size 2 max 4}}}`)
	equal(t, "Ready pods", readyInShop(c), 4)
}

func TestAWorkloadThatAHopBreaksKeepsTheStackFromSucceedingUntilItIsWaived(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 1}}")
	c.Deploy(t, service("cart", 1, ""), service("search", 2, ""))
	c.Settle(t)
	when(c, "control-plane 1.33", func() {
		c.Get("scale", "deployment/search", "-n", "shop", "--replicas=1")
		c.Get("annotate", "pods", "-n", "shop", "-l", "app=cart", lab.UnreadyAnnotation+"=true")
		eventually(t, c, "false", "get", "pods", "-n", "shop", "-l", "app=cart", "-o", "jsonpath={..containerStatuses[*].ready}")
	})
	const settings = `Nodes: {Exclude: [web], Drain: {TimeoutMinutes: 1}}`
	const failure = `stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [Deployment shop/cart]`
	c.Play(`{upgrade: {Version: "1.34", ` + settings + `}, expect: {` + failure + `, never: [control-plane 1.34, "log *Deployment shop/search*"]}}`)
	// This one has no step left to take.
	c.Play(`{upgrade: {Version: "1.33", ` + settings + `}, expect: {` + failure + `, changes: []}}`)
	c.Play(`{upgrade: {Version: "1.33", Preflight: {Waive: ["WorkloadHealth:shop/cart"]}, ` + settings + `}, expect: {message: [waived*Deployment shop/cart]}}`)
}

func TestAJobThatAsksNotToBeDisruptedMayFinish(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 1}}")
	c.Apply(t, `
apiVersion: batch/v1
kind: Job
metadata: {name: migration}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}
    spec: {restartPolicy: Never, containers: [{name: migration, image: "migration:1"}]}`)
	eventually(t, c, "1", "get", "job/migration", "-o", "jsonpath={.status.ready}")
	pod := c.Get("get", "pods", "-o", "name")
	whenLogged(c, "pod default/migration-*asks not to be disrupted; it is evicted after", func() {
		c.Get("patch", pod, "--subresource=status", "-p", `{"status":{"phase":"Succeeded"}}`)
	})
	watcher := c.Watch(t, incluster.Handler)
	c.Play(`{upgrade: {Version: "1.33"}, expect: {status: Complete}}`)
	equal(t, "evictions", len(watcher.AssertClean(t).Evictions), 0)
	eventually(t, c, "1", "get", "job/migration", "-o", "jsonpath={.status.succeeded}")
}

// whenLogged calls f, from within the simulation, when the handler first says that it waits for something.
func whenLogged(c *incluster.Cluster, waitsFor string, f func()) {
	done := false
	c.Journal.Watch(func(e journal.Entry) {
		if !done && pattern.Glob("log *waiting*"+waitsFor+"*", e.Line()) {
			done = true
			f()
		}
	})
}
