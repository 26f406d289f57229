package incluster_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

func nodePool(name, group, alias string) string {
	return fmt.Sprintf(`
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: %[1]s}
spec: {amiSelectorTerms: [%[3]s]}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: %[1]s}
spec:
  template: {spec: {nodeClassRef: {group: %[2]s, name: %[1]s}}}
  disruption: {consolidateAfter: 1m, budgets: [{nodes: "20%%"}]}
`, name, group, alias)
}

func addNode(t *testing.T, c *incluster.Cluster, name, version string, labels map[string]string) {
	if err := c.AddNode(context.Background(), lab.Node{Name: name, KubeletVersion: "v" + version + ".0", Labels: labels}); err != nil {
		t.Error(err)
	}
}

// replace plays the owner of a node: once ready holds, it swaps the node for one on a newer version.
func replace(t *testing.T, c *incluster.Cluster, owners *sync.WaitGroup, name, version string, labels map[string]string, ready func() bool) {
	owners.Go(func() {
		for !ready() {
			if t.Failed() {
				return
			}
			time.Sleep(200 * time.Millisecond)
		}
		addNode(t, c, name+"-next", version, labels)
		if err := c.RemoveNode(context.Background(), name, lab.Lost); err != nil {
			t.Error(err)
		}
	})
}

func TestKarpenterIsHeldUntilTheNodePhaseAndThenWatched(t *testing.T) {
	c := start(t, "addons: {}")
	c.InstallKarpenter(t)
	c.Apply(t, nodePool("follows", "karpenter.k8s.aws", "{alias: al2023@latest}")+"---"+nodePool("pinned", "karpenter.k8s.aws", "{id: ami-1}")+
		"---"+nodePool("auto", "eks.amazonaws.com", "{id: unused}"))
	auto := map[string]string{"karpenter.sh/nodepool": "auto", "eks.amazonaws.com/compute-type": "auto"}
	addNode(t, c, "auto", "1.32", auto)
	for _, pool := range []string{"follows", "pinned"} {
		addNode(t, c, pool, "1.32", map[string]string{"karpenter.sh/nodepool": pool})
	}
	addNode(t, c, "basement", "1.30", map[string]string{"eks.amazonaws.com/compute-type": "hybrid"})
	c.Settle(t)
	budgets := func() string {
		return c.Get("get", "nodepools", "-o", "jsonpath={range .items[*]}{.metadata.name}:{.spec.disruption.budgets[*].nodes} {end}")
	}
	const own = "auto:20% follows:20% pinned:20%"

	c.Play(`{upgrade: {Version: "1.34"}, expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [hybrid, KubeletSkew], changes: []}}`)
	c.Get("delete", "node", "basement")
	addNode(t, c, "basement-next", "1.32", map[string]string{"eks.amazonaws.com/compute-type": "hybrid"})

	alias := func(alias string) {
		c.Get("patch", "ec2nodeclass", "follows", "--type=merge", "-p", `{"spec":{"amiSelectorTerms":[{"alias":"`+alias+`"}]}}`)
	}
	alias("al2023@v20260101")
	c.Play(`
upgrade: {Version: "1.34", Nodes: {Exclude: [follows]}}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [al2023@v20260101*1.34, Nodes.Exclude*Drifted], changes: []}`)
	c.Play(`outside: {parameters: {/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/amazon-eks-node-al2023-x86_64-standard-1.34-v20260101/image_id: ami-00000034}}`)

	c.Play(`{upgrade: {Version: "1.34"}, disableRollback: true, faults: [{call: eks:UpdateClusterVersion, kind: denied}], expect: {stack: UPDATE_FAILED}}`)
	equal(t, "budgets after a hop that never began", budgets(), own)
	c.Play(`{rollBack: {}, expect: {stack: UPDATE_ROLLBACK_COMPLETE}}`)

	var held string
	when(c, "control-plane 1.33", func() { held = budgets() })
	c.Play(`{upgrade: {Version: "1.34"}, when: [{line: control-plane 1.33, after: 1m, cancel: true}], expect: {stack: UPDATE_ROLLBACK_COMPLETE}}`)
	equal(t, "budgets during a hop", held, "auto:20% follows:20% 0 pinned:20%")
	equal(t, "budgets after a rollback", budgets(), own)

	alias("al2023@latest")
	var owners sync.WaitGroup
	defer owners.Wait()
	when(c, "finished control-plane 1.34", func() {
		released := func() bool { return budgets() == own }
		replace(t, c, &owners, "follows", "1.34", map[string]string{"karpenter.sh/nodepool": "follows"}, released)
		replace(t, c, &owners, "auto", "1.34", auto, released)
	})
	c.Play(`
upgrade: {Version: "1.34"}
expect:
  status: Partial
  message: [node pool pinned*1.32*EC2NodeClass pinned, hybrid*1.32]
  saw: ["log *updated*node pool follows*"]
  never: ["log *updating*node pool pinned*"]`)
	equal(t, "annotations left", c.Get("get", "nodepools", "-o", "jsonpath={..annotations.eks-upgrade/undo}"), "")
}

func TestStaleFargatePodsAreEvictedOnRequestOneOfAWorkloadAtATime(t *testing.T) {
	c := start(t, "addons: {}")
	fargate := map[string]string{"eks.amazonaws.com/compute-type": "fargate"}
	addNode(t, c, "fargate-0", "1.32", fargate)
	addNode(t, c, "fargate-1", "1.32", fargate)
	c.Settle(t)
	c.Deploy(t, lab.Deployment{Name: "api", Replicas: 2, Pod: lab.Pod{CPU: "3", StartDelay: time.Second}})
	c.Settle(t)
	c.Play(`{upgrade: {Version: "1.33"}, expect: {status: Partial, message: [Fargate pods*1.32*Nodes.Fargate]}}`)

	var owners sync.WaitGroup
	defer owners.Wait()
	for _, name := range []string{"fargate-0", "fargate-1"} {
		replace(t, c, &owners, name, "1.33", fargate, func() bool {
			if ready := c.Get("get", "pods", "-o", "jsonpath={..containerStatuses[*].ready}"); !strings.Contains(ready, "true") {
				t.Errorf("no pod is Ready: %q", ready)
			}
			return c.Get("get", "pods", "--field-selector=spec.nodeName="+name, "-o", "name") == ""
		})
	}
	watcher := c.Watch(t, incluster.Handler)
	c.Play(`{upgrade: {Version: "1.33", Nodes: {Fargate: Evict}}, expect: {status: Complete}}`)
	equal(t, "evictions", len(watcher.AssertClean(t).Evictions), 2)
}

func TestAnImageWhosePodsDoNotStartIsTakenBack(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 2}}")
	c.Deploy(t, lab.CoreDNS("v1.11.4-eksbuild.2"))
	c.Settle(t)
	when(c, "control-plane 1.33", func() {
		c.Get("patch", "-n", "kube-system", "deployment/coredns", "-p", `{"spec":{"template":{"metadata":{"annotations":{"lab.eks-upgrade.test/unready":"true"}}}}}`)
	})
	c.Play(`{upgrade: {Version: "1.33"}, expect: {stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [v1.12.1-eksbuild.2*Ready*v1.11.4-eksbuild.2], never: [launched]}}`)
	if image := c.Get("get", "-n", "kube-system", "deployment/coredns", "-o", "jsonpath={..image}"); !strings.HasSuffix(image, ":v1.11.4-eksbuild.2") {
		t.Errorf("CoreDNS is left on %s", image)
	}
}
