package incluster_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// today is a time on the day on which the simulation starts.
func today(hour, minute int) time.Time {
	return time.Date(2026, time.June, 1, hour, minute, 0, 0, time.UTC)
}

// at calls f, from within the simulation, at a time that must come before the test ends.
func at(t *testing.T, c *incluster.Cluster, moment time.Time, f func()) {
	came := false
	c.Clock.After(moment.Sub(c.Clock.Now()), func() {
		came = true
		f()
	})
	t.Cleanup(func() {
		if !came {
			t.Errorf("the test ended before %s", moment.Format(time.TimeOnly))
		}
	})
}

// skipWaits lets time jump over the long delays of a run that waits, in which the real cluster has no part.
func skipWaits(c *incluster.Cluster) {
	const longestAtWork = 30 // In seconds. A run that waits asks for a minute or more, less its jitter.
	latest := &journal.Invocation{}
	c.Journal.Watch(func(e journal.Entry) {
		if i, ok := e.(*journal.Invocation); ok {
			latest = i
		}
	})
	usual := c.Clock.Speed
	c.Clock.Speed = func(awaiting bool) float64 {
		if !awaiting && latest.Reply != nil && latest.Reply.CallbackDelaySeconds > longestAtWork {
			return 0
		}
		return usual(awaiting)
	}
}

func TestARollThatIsPausedInMidGroupFinishesInTheNextNightsWindow(t *testing.T) {
	t.Parallel()
	c := incluster.Start(t, `
start: 2026-06-01T03:00:00Z
cluster: {version: 1.33, access: true, scalingGroups: {web: {size: 6, max: 6, version: 1.32}}}
steps: [upgrade: {Version: "1.33"}]`)
	c.Deploy(t, service("cart", 6, "1"), service("search", 12, "25%"), lab.CoreDNS("v1.12.1-eksbuild.2"), lab.ClusterAutoscaler("v1.33.0"))
	c.Settle(t)
	skipWaits(c)
	closes, opens := today(6, 0), today(20, 0)

	evicted := map[string]time.Time{}
	c.OnEviction(func(e *policyv1.Eviction) {
		c.Clock.Do(func() { evicted[e.Namespace+"/"+e.Name] = c.Clock.Now() })
	})
	var firstNight, secondNight string
	when(c, "instance web", func() { firstNight = replicas(c) })
	when(c, "resumed", func() {
		when(c, "instance web 1.32", func() { secondNight = replicas(c) })
	})
	nodes := func() []string {
		return strings.Fields(c.Get("get", "nodes", "-o", "jsonpath={.items[*].metadata.name}"))
	}
	oldNodes := nodes()
	var waitingNodes []string
	for _, moment := range []time.Time{closes, today(12, 30), opens.Add(-5 * time.Minute)} {
		at(t, c, moment, func() {
			assertAtRest(t, c, moment.Format("at 15:04: "))
			waitingNodes = nodes()
		})
	}

	watcher := c.Watch(t, incluster.Handler)
	c.Play(`
upgrade:
  Version: "1.33"
  NodeRefresh: now
  Nodes: {Surge: 2}
  TimeoutMinutes: 2000
  Schedule: {Windows: [{Start: "20:00", Hours: 10}]}
when:
  - {line: instance web, outside: {pause: an incident}}
  - {after: 9h, outside: {resume: true}}
expect:
  status: Complete
  saw: [instance web 1.32, paused, resumed, instance web 1.32]
  count: {cordoned: 6}
  never: [rebalanced]
  scalingGroups: {web: 1.33 size 6 max 6}`)
	c.Settle(t)

	report := watcher.Report(t)
	equal(t, "harm", strings.Join(incluster.Verdict{Report: report}.Harm(), "\n"), "")
	for _, e := range report.MovedTwice() {
		// A new node is drained only to level the zones.
		if slices.Contains(oldNodes, e.Node) {
			t.Errorf("pod %s was moved to the old node %s", e.Pod, e.Node)
		}
	}
	for _, e := range report.Evictions {
		switch moment := evicted[e.Pod]; {
		case moment.Before(closes) && slices.Contains(waitingNodes, e.Node):
			t.Errorf("node %s waited half drained, without pod %s", e.Node, e.Pod)
		case moment.After(closes) && moment.Before(opens):
			t.Errorf("pod %s was evicted at %s", e.Pod, moment.Format(time.TimeOnly))
		}
	}
	equal(t, "replicas in the first night", firstNight, "cluster-autoscaler=0 coredns=3")
	equal(t, "replicas in the second night", secondNight, firstNight)
	equal(t, "replicas afterwards", replicas(c), "cluster-autoscaler=1 coredns=2")
}

// assertAtRest checks a cluster whose roll waits in mid-group.
func assertAtRest(t *testing.T, c *incluster.Cluster, prefix string) {
	t.Helper()
	equal(t, prefix+"replicas", replicas(c), "cluster-autoscaler=1 coredns=2")
	equal(t, prefix+"cordoned nodes", c.Get("get", "nodes", "--field-selector=spec.unschedulable=true", "-o", "name"), "")
	equal(t, prefix+"temporary changes in Kubernetes", strings.Join(c.Kubernetes.Marks("shop"), "\n"), "")
	web := c.Snapshot("shop").ScalingGroups["web"]
	if web.Lowest == web.Highest || !slices.Contains(web.Marks, "suspended processes [AZRebalance]") {
		t.Errorf("%sthe group is %s, with %q", prefix, web.Line(), web.Marks)
	}
}

func TestKarpenterStaysBlockedThroughAWaitAndIsBlockedAgainWhenTheWindowCloses(t *testing.T) {
	long.Only(t)
	c := start(t, "addons: {}")
	c.InstallKarpenter(t)
	c.Apply(t, nodePool("follows", "karpenter.k8s.aws", "{alias: al2023@latest}"))
	pool := map[string]string{"karpenter.sh/nodepool": "follows"}
	addNode(t, c, "first", "1.32", pool)
	addNode(t, c, "second", "1.32", pool)
	c.Settle(t)
	c.Pace = 0 // The test plays Karpenter, while time stands still.

	const blocked, allowed = "20% 0", "20%"
	budgets := func() string {
		return c.Get("get", "nodepool", "follows", "-o", "jsonpath={.spec.disruption.budgets[*].nodes}")
	}
	drift := func(node string) {
		equal(t, "budgets when "+node+" drifts", budgets(), allowed)
		addNode(t, c, node+"-next", "1.33", pool)
		if err := c.RemoveNode(t.Context(), node, lab.Lost); err != nil {
			t.Error(err)
		}
		c.Settle(t)
	}
	at(t, c, today(9, 44), func() { equal(t, "budgets while paused", budgets(), blocked) })
	at(t, c, today(9, 55), func() { drift("first") })
	at(t, c, today(10, 2), func() { equal(t, "budgets after the window", budgets(), blocked) })
	at(t, c, today(10, 59), func() { equal(t, "budgets before the next window", budgets(), blocked) })
	at(t, c, today(11, 10), func() { drift("second") })
	c.Play(`
upgrade:
  Version: "1.33"
  Approvals: [Nodes]
  Schedule: {Windows: [{Start: "09:00", Hours: 1}, {Start: "11:00", Hours: 2}]}
when:
  - {line: event Upgrade Approval Needed, after: 2m, outside: {approve: true}}
  - {line: control-plane, outside: {pause: an incident}}
  - {after: 45m, outside: {resume: true}}
expect: {status: Complete, saw: [approved Nodes, control-plane 1.33]}`)
	equal(t, "budgets afterwards", budgets(), allowed)
	equal(t, "annotations left", c.Get("get", "nodepools", "-o", "jsonpath={..annotations.eks-upgrade/undo}"), "")
}
