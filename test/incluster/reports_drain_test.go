package incluster_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// https://github.com/kubernetes/kubernetes/issues/106127
// A spread over hostnames counts the cordoned, empty node. So the last pod to leave it stays Pending until
// that node is gone, and a roll that waits for the pod first waits for ever.
func TestReportASpreadThatCountsTheCordonedNodeIsRolled(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 2}}")
	c.Deploy(t, withPodSpec(service("cart", 4, "1"), func(spec *corev1.PodSpec) {
		spec.TopologySpreadConstraints = spreadOver(corev1.LabelHostname, "cart")
	}))
	c.Settle(t)
	cameThrough(t, c.Judge(`{upgrade: {Version: "1.33", Nodes: {Surge: 1}}, expect: {status: Complete, scalingGroups: {web: 1.33 size 2 max 4}}}`))
}

// https://github.com/k0sproject/k0sctl/issues/724
// Upgrades failed over pods that take longer to stop than the drain allowed. A pod within its own
// grace period is not stuck: it should be given that time, and keep its node meanwhile.
func TestReportAGracePeriodLongerThanTheDrainsTimeoutIsWaitedOut(t *testing.T) {
	long.Only(t)
	const grace = 3600
	c := start(t, "scalingGroups: {web: {size: 1}}")
	worker := lab.Deployment{Namespace: "shop", Name: "worker", Replicas: 1, Pod: lab.Pod{StopDelay: time.Hour}}
	c.Deploy(t, withPodSpec(worker, func(spec *corev1.PodSpec) { spec.TerminationGracePeriodSeconds = new(int64(grace)) }))
	c.Settle(t)
	pod := c.Get("get", "pods", "-n", "shop", "-o", "name")

	finishWork := func() {
		eventually(t, c, "3600", "get", "-n", "shop", pod, "-o", "jsonpath={.metadata.deletionGracePeriodSeconds}")
		c.Get("delete", "-n", "shop", pod, "--force", "--grace-period=0")
	}
	var once sync.Once
	c.OnEviction(func(*policyv1.Eviction) {
		once.Do(func() { c.Clock.Do(func() { c.Clock.After(4*time.Minute, finishWork) }) })
	})
	cameThrough(t, c.Judge(`{upgrade: {Version: "1.33", Nodes: {Drain: {TimeoutMinutes: 2}}}, expect: {status: Complete}}`))
}

// https://github.com/projectcalico/calico/issues/13997
// The Tigera operator tolerates every taint, so its next pod can land on the node that is being drained,
// again and again, until the update fails. Here it always does.
func TestReportAPodThatComesBackToTheCordonedNode(t *testing.T) {
	long.Only(t)
	t.Parallel()
	deployClingy := func(t *testing.T, operator lab.Deployment) *incluster.Cluster {
		c := start(t, "scalingGroups: {web: {size: 1}}")
		oldNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: nodeNames(c)}
		preference := corev1.PreferredSchedulingTerm{Weight: 100, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{oldNode}}}
		c.Deploy(t, withPodSpec(operator, func(spec *corev1.PodSpec) {
			spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
				PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{preference},
			}}
		}))
		c.Settle(t)
		return c
	}

	t.Run("without a PDB it goes with the node", func(t *testing.T) {
		c := deployClingy(t, service("operator", 1, ""))
		v := c.Judge(`{upgrade: {Version: "1.33"}, expect: {status: Complete, scalingGroups: {web: 1.33 size 1}}}`)
		equal(t, "unready workloads", strings.Join(v.Unready, " "), "")
	})

	// Terminating the instance would take all three pods at once. The roll may find a way, or say that there is none.
	t.Run("its PDB holds", func(t *testing.T) {
		c := deployClingy(t, service("operator", 3, "1"))
		v := c.Judge(`{upgrade: {Version: "1.33", Nodes: {Drain: {TimeoutMinutes: 3}}}, expect: {stack: "UPDATE_*COMPLETE"}}`)
		t.Log(v.Stack, v.Reason)
		for _, breach := range v.Breaches {
			t.Errorf("the PDB was broken: %+v", breach)
		}
		if v.Succeeded() {
			equal(t, "unready workloads", strings.Join(v.Unready, " "), "")
		} else if !strings.Contains(v.Reason, "shop/operator") {
			t.Errorf("the failure does not name the workload: %s", v.Reason)
		}
	})
}

// https://github.com/awslabs/mountpoint-s3-csi-driver/issues/787
// Mountpoint's driver serves each S3 volume from a pod that has no owner and is tied to its node, so kubectl
// refuses the drain. The roll should need no setting, and the mount should outlast the pod that uses it.
func TestReportMountpointsOwnerlessPodNeitherBlocksNorLeavesFirst(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 1}}")
	node := nodeNames(c)[0]
	reader := service("reader", 2, "1")
	reader.Pod.StopDelay = time.Second
	mount := lab.BarePod{Namespace: "mount-s3", Name: "mp-848kh", Pod: lab.Pod{
		Annotations:  map[string]string{"cluster-autoscaler.kubernetes.io/daemonset-pod": "true"},
		NodeSelector: map[string]string{corev1.LabelHostname: node},
		Tolerations:  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		EmptyDir:     true,
	}}
	c.Deploy(t, reader, mount)
	c.Settle(t)
	c.OnEviction(func(e *policyv1.Eviction) {
		if e.Name == mount.Name && podsOnNode(t, c, "reader", node) > 0 {
			t.Error("the Mountpoint pod was evicted while its volume was in use")
		}
	})

	v := c.Judge(`{upgrade: {Version: "1.33"}, expect: {status: Complete, scalingGroups: {web: 1.33 size 1}}}`)
	// Like a DaemonSet's pod, this one may end with its node.
	for i, removal := range v.NodeRemovals {
		v.NodeRemovals[i].Pods = slices.DeleteFunc(removal.Pods, func(pod string) bool { return pod == "mount-s3/"+mount.Name })
	}
	cameThrough(t, v)
}

// https://github.com/kubernetes/kubernetes/issues/109353
// A drain evicted Rook's critical OSD before the pods that had its volumes mounted, and those could then
// never stop. The critical pod should leave only when they have stopped, also if a PDB makes that slow.
func TestReportACriticalStoragePodOutlastsThePodsThatNeedIt(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 1}}")
	node := nodeNames(c)[0]
	cart := service("cart", 2, "1")
	cart.Pod.StopDelay = time.Second
	osd := lab.Deployment{Namespace: "rook-ceph", Name: "osd", Replicas: 1, Pod: lab.Pod{PriorityClassName: "system-node-critical"}}
	c.Deploy(t, cart, osd)
	c.Settle(t)
	c.OnEviction(func(e *policyv1.Eviction) {
		if e.Namespace == osd.Namespace && podsOnNode(t, c, "cart", node) > 0 {
			t.Error("the OSD was evicted before the pods that use it had stopped")
		}
	})

	v := c.Judge(`{upgrade: {Version: "1.33"}, expect: {status: Complete}}`)
	equal(t, "evictions", len(v.Evictions), 3)
	cameThrough(t, v)
}

// https://github.com/ministryofjustice/cloud-platform/issues/1549
// Pods that never get Ready stopped a node recycler, since their PDB can never allow an eviction. That is known
// beforehand. Once the PDB lets unhealthy pods go, what was broken before the roll should not fail it.
func TestReportACrashLoopUnderAPDBIsRefusedBeforehand(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 1}}")
	broken := service("broken", 2, "1")
	broken.Pod.Unready = true
	c.Deploy(t, broken)
	eventually(t, c, "Running Running", "get", "pods", "-n", "shop", "-o", "jsonpath={..phase}")
	eventually(t, c, "2", "get", "pdb/broken", "-n", "shop", "-o", "jsonpath={.status.expectedPods}")
	c.Play(`
upgrade: {Version: "1.33", Nodes: {Drain: {TimeoutMinutes: 1}}}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [shop/broken], changes: []}`)

	c.Get("patch", "pdb/broken", "-n", "shop", "-p", `{"spec": {"unhealthyPodEvictionPolicy": "AlwaysAllow"}}`)
	v := c.Judge(`{upgrade: {Version: "1.33"}, expect: {status: Complete, scalingGroups: {web: 1.33 size 1}}}`)
	equal(t, "evictions", len(v.Evictions), 2)
	didNoHarm(t, v)
}
