package incluster_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

func TestTheDrainFollowsKubectlsRules(t *testing.T) {
	const node = "ip-10-0-0-5.ec2.internal"
	c := start(t, "scalingGroups: {web: {size: 1}}")
	mirror := lab.BarePod{Name: "mirror", Pod: lab.Pod{Annotations: map[string]string{corev1.MirrorPodAnnotationKey: "x"}}}.Objects()
	mirror[0].(*corev1.Pod).Spec.NodeName = node
	c.Deploy(t, lab.Objects(mirror), lab.DaemonSet{Name: "agent"}, lab.BarePod{Name: "bare"},
		lab.Deployment{Name: "cache", Replicas: 1, Pod: lab.Pod{EmptyDir: true}},
		lab.Deployment{Name: "stuck", Replicas: 1, Pod: lab.Pod{Finalizers: []string{"example.com/never"}}},
		lab.Deployment{Name: "clingy", Replicas: 1, Pod: lab.Pod{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}}},
		lab.Deployment{Namespace: "doomed", Name: "slow", Replicas: 1, Pod: lab.Pod{StopDelay: time.Second}})
	c.Settle(t)
	time.Sleep(time.Second) // Creation times have seconds, and a pod that comes back must be newer.
	cli := built.NewCLI(t, c.World)
	watcher := c.Watch(t, incluster.Person)

	if r := cli.Run(1, "drain", "-c", "shop", "-y", node); !pattern.Glob("*pod default/bare*controller*", r.Stderr) {
		t.Errorf("the refusal is %q", r.Stderr)
	}
	equal(t, "evictions before a refusal", len(watcher.Report(t).Evictions), 0)
	cli.Run(2, "drain", "-c", "shop", "-y", "no-such-node")

	c.Get("delete", "namespace", "doomed", "--wait=false")
	cli.Run(0, "drain", "-c", "shop", "-y", "--group", "web", "--evict-bare-pods")
	var evicted []string
	for _, e := range watcher.Report(t).Evictions {
		evicted = append(evicted, strings.Split(e.Pod, "-")[0])
	}
	for pod, want := range map[string]int{"bare": 1, "cache": 1, "stuck": 1, "clingy": 1, "agent": 0, "mirror": 0} {
		equal(t, "evictions of "+pod, strings.Count(strings.Join(evicted, " "), "default/"+pod), want)
	}

	// A stack update leaves a person's drain alone, and cleanup undoes it.
	cordoned := []string{"get", "node", node, "-o", "jsonpath={.spec.unschedulable}"}
	c.Play(`{upgrade: {Version: "1.32", TimeoutMinutes: 60}, expect: {breaks: [P6]}}`)
	equal(t, "cordoned after a deploy", c.Get(cordoned...), "true")
	cli.Run(0, "cleanup", "-c", "shop")
	equal(t, "cordoned after cleanup", c.Get(cordoned...), "")
	equal(t, "marks after cleanup", len(c.Kubernetes.Marks("shop")), 0)
}

func TestDeletingPastABudgetIsOptIn(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 1}}")
	c.Deploy(t, service("cart", 1, "0"))
	c.Settle(t)
	const forced = `upgrade: {Version: "1.33", Nodes: {Force: true, Drain: {TimeoutMinutes: 1}}}`
	c.Play(forced + "\nexpect: {stack: UPDATE_ROLLBACK_COMPLETE, code: InvalidRequest, reason: [delete pods, KubernetesAccess], changes: []}")
	c.Grant("rbac-force.yaml")
	watcher := c.Watch(t, incluster.Handler)
	c.Play(forced + "\nexpect: {status: Complete}")
	equal(t, "deletions", len(watcher.Report(t).Deletions), 1)
	c.Settle(t)
}
