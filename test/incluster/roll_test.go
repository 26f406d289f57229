// Package incluster_test runs the built programs against a real Kubernetes control plane.
package incluster_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// start is a cluster on 1.32 with these groups, whose stack has adopted the resource.
func start(t *testing.T, groups string, options ...lab.Option) *incluster.Cluster {
	t.Helper()
	t.Parallel()
	return incluster.Start(t, "cluster: {version: 1.32, access: true, "+groups+"}\nsteps: [upgrade: {Version: '1.32'}]", options...)
}

func service(name string, replicas int32, maxUnavailable string) lab.Deployment {
	return lab.Deployment{
		Namespace: "shop", Name: name, Replicas: replicas,
		Budget: lab.Budget{MaxUnavailable: maxUnavailable}, Pod: lab.Pod{StartDelay: 200 * time.Millisecond},
	}
}

func replicas(c *incluster.Cluster) string {
	return c.Get("get", "deployments", "-n", "kube-system", "-o", "jsonpath={range .items[*]}{.metadata.name}={.spec.replicas} {end}")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// when calls f, from within the simulation, at the first line of the journal that starts so.
func when(c *incluster.Cluster, prefix string, f func()) {
	done := false
	c.Journal.Watch(func(e journal.Entry) {
		if !done && strings.HasPrefix(e.Line(), prefix) {
			done = true
			f()
		}
	})
}

func TestAStackUpdateReplacesThirtyNodesUnderThreeHundredPods(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 30, max: 30}}")
	workloads := []lab.Workload{lab.CoreDNS("v1.11.4-eksbuild.2"), lab.KubeProxy("v1.32.0-minimal-eksbuild.2"), lab.ClusterAutoscaler("v1.32.0")}
	for i := range 27 {
		workloads = append(workloads, service(fmt.Sprint("app-", i), 11, []string{"1", "20%"}[i%2]))
	}
	for _, zone := range []string{"a", "b", "c"} {
		workloads = append(workloads, lab.StatefulPod{Namespace: "shop", Name: "db-" + zone, Zone: "us-east-1" + zone})
	}
	c.Deploy(t, workloads...)
	c.Settle(t)

	var midway string
	when(c, "instance web", func() { midway = replicas(c) })
	// The images change first, so that the watcher sees only the pods that the drain moves.
	var watcher *lab.Watcher
	when(c, "launch-template web", func() { watcher = c.Watch(t, incluster.Handler) })
	c.Play(`
upgrade: {Version: "1.33", Nodes: {Surge: 20%}}
expect:
  status: Complete
  never: [rebalanced]
  scalingGroups: {web: 1.33 size 30 max 30 replaced 30}`)
	c.Settle(t)

	report := watcher.AssertClean(t)
	equal(t, "nodes removed", len(report.NodeRemovals), 30)
	if len(report.Evictions) < 300 {
		t.Errorf("only %d pods were evicted", len(report.Evictions))
	}
	equal(t, "replicas in mid-roll", midway, "cluster-autoscaler=0 coredns=3")
	equal(t, "replicas afterwards", replicas(c), "cluster-autoscaler=1 coredns=2")
	images := c.Get("get", "daemonset/kube-proxy", "deployment/coredns", "-n", "kube-system", "-o", "jsonpath={..image}")
	if !strings.Contains(images, "/eks/kube-proxy:v1.33.0-minimal-eksbuild.2") || !strings.Contains(images, "/eks/coredns:v1.12.1-eksbuild.2") {
		t.Errorf("the images are %s", images)
	}
}

func TestABlockingBudgetFailsTheUpdateByNameAndARedeployFinishes(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 3, max: 3}}")
	c.Deploy(t, service("cart", 3, "0"), service("search", 9, "50%"), lab.CoreDNS("v1.12.1-eksbuild.2"), lab.ClusterAutoscaler("v1.32.0"))
	c.Settle(t)
	c.Get("cordon", "ip-10-0-0-7.ec2.internal") // The user's own, which must stay.
	watcher := c.Watch(t, incluster.Handler)

	c.Play(`
upgrade: {Version: "1.33"}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [shop/cart, BlockingBudget], changes: []}`)
	c.Play(`
upgrade: {Version: "1.33", Preflight: {Waive: [BlockingBudget]}, Nodes: {Surge: 3, Drain: {TimeoutMinutes: 1}}}
expect:
  stack: UPDATE_ROLLBACK_COMPLETE
  code: NotStabilized
  reason: [pod shop/cart-*shop/cart *0 disruptions]
  message: [Auto Scaling group web*more*pods]
  metrics: {EKSUpgrade/UndoUnfinished: 1}`)
	equal(t, "replicas after the rollback", replicas(c), "cluster-autoscaler=1 coredns=2")
	equal(t, "cordoned nodes", c.Get("get", "nodes", "--field-selector=spec.unschedulable=true", "-o", "name"), "node/ip-10-0-0-7.ec2.internal")
	equal(t, "nodes out of load balancers", c.Get("get", "nodes", "-l", "node.kubernetes.io/exclude-from-external-load-balancers", "-o", "name"), "")
	c.Settle(t)
	watcher.AssertClean(t)

	c.Deploy(t, service("cart", 3, "1"))
	c.Settle(t)
	watcher = c.Watch(t, incluster.Handler)
	c.Play(`
upgrade: {Version: "1.33", Nodes: {Surge: 3}}
expect: {status: Complete, scalingGroups: {web: 1.33 size 3 max 3}, metrics: {EKSUpgrade/UndoUnfinished: 0}}`)
	watcher.AssertClean(t)
}

func TestWhatOthersDoToTheCapacityStands(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 6, max: 12}}")
	c.Deploy(t, service("cart", 12, "25%"), lab.ClusterAutoscaler("v1.32.0"))
	c.Settle(t)
	watcher := c.Watch(t, incluster.Handler)
	var midway, shielded string
	when(c, "instance web", func() {
		midway, shielded = replicas(c), c.Get("get", "nodes", "-o", `jsonpath={..cluster-autoscaler\.kubernetes\.io/scale-down-disabled}`)
	})
	c.Play(`
upgrade: {Version: "1.33", Nodes: {Surge: 2, Autoscaler: Shield}}
when:
  - {line: instance web, outside: {scale: {web: 3}}}
  - {line: instance web, nth: 2, after: 30s, outside: {interrupt: [web]}}
  - {line: instance web, nth: 3, after: 20s, outside: {scale: {web: -4}}}
expect: {status: Complete, scalingGroups: {web: 1.33 size 5 max 12}}`)
	c.Settle(t)
	for _, violation := range watcher.Report(t).Violations() {
		// If others take the old nodes away, the surge is repaid with new ones, whose pods may have just arrived.
		if !strings.Contains(violation, "had just replaced") {
			t.Error(violation)
		}
	}
	equal(t, "replicas in mid-roll", midway, "cluster-autoscaler=1")
	if strings.Count(shielded, "true") < 6 {
		t.Errorf("too few nodes were shielded: %q", shielded)
	}
	equal(t, "shields left", c.Get("get", "nodes", "-o", `jsonpath={..cluster-autoscaler\.kubernetes\.io/scale-down-disabled}`), "")
}

func TestAVolumeGetsANodeInItsZoneAndAnImageThatNeverJoinsCostsNoPod(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 3}}", lab.WithDetachDelay(3*time.Second))
	c.Deploy(t, service("cart", 6, "1"),
		lab.StatefulPod{Namespace: "shop", Name: "db-b", Zone: "us-east-1b"}, lab.StatefulPod{Namespace: "shop", Name: "db-c", Zone: "us-east-1c"})
	c.Settle(t)
	watcher := c.Watch(t, incluster.Handler)
	c.Play(`outside: {brokenImages: 1.33}`)
	c.Play(`
upgrade: {Version: "1.33", Nodes: {JoinTimeoutMinutes: 2}}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [Auto Scaling group web], scalingGroups: {web: 1.32 size 3 max 6 replaced 1 launches 1}}`)
	equal(t, "evictions", len(watcher.AssertClean(t).Evictions), 0)

	c.Play(`outside: {mended: true}`)
	c.Play(`
upgrade: {Version: "1.33", Nodes: {Surge: 1}}
expect: {status: Complete, never: [rebalanced], scalingGroups: {web: 1.33 size 3 max 6}}`)
	c.Settle(t)
	watcher.AssertClean(t)
}

func TestABlueGreenMoveWaitsForRoomAndItsRollbackLeavesEveryPodRunning(t *testing.T) {
	c := start(t, "authentication: CONFIG_MAP, nodegroups: {blue: {size: 2}}")
	big := service("cart", 6, "1")
	big.Pod.CPU = "1"
	c.Deploy(t, big)
	c.Settle(t)
	c.Play(`outside: {addScalingGroups: {green: {size: 1}}}`)
	c.Settle(t)
	watcher := c.Watch(t, incluster.Handler)
	c.Play(`
upgrade: {Version: "1.32", Nodes: {JoinTimeoutMinutes: 1, BlueGreen: [{Old: blue, New: green}]}}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: [Auto Scaling group green*pod shop/cart-], changes: []}`)
	c.Play(`
upgrade: {Version: "1.32", Nodes: {BlueGreen: [{Old: blue, New: green}]}}
fails: [Sibling]
when: [{line: Upgrade UPDATE_IN_PROGRESS, outside: {scale: {green: 1}}}]
expect: {stack: UPDATE_ROLLBACK_COMPLETE, changes: [nodegroup blue size 0]}`)
	c.Play(`wait: 1m`)
	c.Settle(t)
	report := watcher.AssertClean(t)
	equal(t, "evictions", len(report.Evictions), 6)
	for _, removal := range report.NodeRemovals {
		equal(t, "pods on "+removal.Node, len(removal.Pods), 0)
	}
	equal(t, "groups with nodes", c.Get("get", "nodes", "-o", "jsonpath={..labels.group}"), "green green")

	c.Grant("rbac-aws-auth.yaml")
	const others = "# Keep me.\n- rolearn: arn:aws:iam::123456789012:role/admin\n  groups: [system:masters]\n"
	c.Get("create", "configmap", "aws-auth", "-n", "kube-system",
		"--from-literal=mapRoles="+others+"- rolearn: arn:aws:iam::123456789012:role/blue\n  groups: [system:bootstrappers, system:nodes]\n")
	c.Play(`outside: {deleteNodegroups: [blue]}`)
	c.Play(`upgrade: {Version: "1.32", Nodes: {BlueGreen: [{Old: blue, New: green, RemoveRole: "arn:aws:iam::123456789012:role/path/blue"}]}}`)
	left := c.Get("get", "configmap", "aws-auth", "-n", "kube-system", "-o", "jsonpath={.data.mapRoles}")
	if strings.Contains(left, "blue") || !strings.Contains(left, "role/admin") || !strings.Contains(left, "# Keep me.") {
		t.Errorf("aws-auth has:\n%s", left)
	}
}

func TestWithTwoResourcesNoNodeIsEverNewerThanTheControlPlane(t *testing.T) {
	long.Only(t)
	t.Parallel()
	c := incluster.Start(t, `
steps:
  - deploy:
      template: shipped:examples/self-managed.yaml
      parameters: {InitialVersion: "1.32", KubernetesVersion: "1.32", SubnetIds: "subnet-a,subnet-b,subnet-c"}
      remove: [Resources.HandlerAccess.Properties.AccessPolicies]
      patch: {Resources: {Nodes: {Properties: {Nodes: {Surge: 3}}}}}`)
	c.Deploy(t, service("cart", 6, "1"))
	c.Settle(t)
	c.Journal.Watch(func(e journal.Entry) {
		if live := c.Snapshot("shop"); strings.HasPrefix(e.Line(), "launched") && live.ScalingGroups["shop-Group"].Highest > live.Version {
			t.Errorf("%s under a control plane on %s", e.Line(), live.Version)
		}
	})
	for _, parameters := range []string{`KubernetesVersion: "1.34"`, "InstanceType: m7i.large, NodeRefresh: larger"} {
		watcher := c.Watch(t, incluster.Handler)
		c.Play(`
deploy: {parameters: {` + parameters + `}}
expect: {outputs: {UpgradeStatus: Complete}, count: {launched shop-Group 1.34: 3, launched: 3}}`)
		c.Settle(t)
		watcher.AssertClean(t)
	}
}

func TestADrainThroughTheRelay(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 3}}")
	c.Deploy(t, service("cart", 9, "1"))
	c.Settle(t)
	described, err := c.EKS.Cluster("shop")
	if err != nil {
		t.Fatal(err)
	}
	c.Play(fmt.Sprintf(`
stack: relay
deploy:
  template: shipped:relay.yaml
  parameters:
    {Name: shop, ClusterEndpoint: %q, ClusterCertificateAuthority: %s, ClusterSecurityGroupId: sg-1, VpcId: vpc-1, SubnetIds: subnet-a, Bucket: b, Key: kube-relay.zip}`,
		described.Endpoint, described.CA))

	// A relay that is named must work, though this plan could do without, and one that is waking up is waited for.
	c.Play(`
upgrade: {Version: "1.33", KubernetesRelay: kube-relay-other, Nodes: {Exclude: [web]}}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [Function not found], changes: []}`)
	c.Play(`
upgrade: {Version: "1.32", KubernetesRelay: kube-relay-shop, Addons: {Version: Latest}}
faults: [{call: lambda:InvokeFunction, kind: conflict, for: 3m}]
expect: {saw: ["log *waiting*relay*Lambda*"], changes: []}`)

	watcher, from := c.Watch(t, incluster.Handler), len(c.Journal.Entries)
	c.Play(`
upgrade: {Version: "1.33", KubernetesRelay: kube-relay-shop, Nodes: {Surge: 3}}
expect: {status: Complete, scalingGroups: {web: 1.33 size 3}}`)
	report, requests := watcher.AssertClean(t), 0
	for _, n := range report.Requests {
		requests += n
	}
	equal(t, "evictions", len(report.Evictions), 9)
	equal(t, "requests that went through the relay", c.Journal.Entries[from:].Count("lambda:InvokeFunction kube-relay-shop"), requests)
}

func eventually(t *testing.T, c *incluster.Cluster, want string, args ...string) {
	t.Helper()
	c.Eventually(t, func(ctx context.Context) error {
		if got, err := c.Kubectl(ctx, args...); err != nil || strings.TrimSpace(got) != want {
			return fmt.Errorf("kubectl %v gives %q (%w), not %q", args, got, err, want)
		}
		return nil
	})
}
