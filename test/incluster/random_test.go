package incluster_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
)

var (
	seedCount = flag.Int("seeds", 2, "how many clusters of random workloads to upgrade")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first of them")
	onlySeed  = flag.Int("seed", 0, "upgrade only the cluster of this seed")
)

// A seed decides the cluster. Where the scheduler puts each pod still varies between runs.
func TestRandomWorkloadsComeThroughOrAreRefusedUntouched(t *testing.T) {
	t.Parallel()
	first, count := *firstSeed, *seedCount
	if *onlySeed != 0 {
		first, count = *onlySeed, 1
	}
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			drawn := drawCluster(seed)
			t.Logf("rerun with: go test ./test/incluster -run TestRandomWorkloads -seed %d\n%s", seed, drawn)
			upgradeDrawn(t, drawn)
		})
	}
}

func upgradeDrawn(t *testing.T, drawn drawnCluster) {
	c := start(t, fmt.Sprintf("scalingGroups: {web: {size: %d, max: %d}}", drawn.Size, drawn.Max))
	zones := strings.Fields(c.Get("get", "nodes", "-o", `jsonpath={..labels.topology\.kubernetes\.io/zone}`))
	slices.Sort(zones)
	c.Deploy(t, append(drawn.workloads(slices.Compact(zones)), drawn.Obstacle.workload(nodeNames(c)[0]))...)
	c.Settle(t)
	killInMidEviction(t, c, drawn.Kills)
	logLayoutOnFailure(t, c)

	v := c.Judge(fmt.Sprintf(`
upgrade: {Version: "1.33", Nodes: {Surge: %q, JoinTimeoutMinutes: 30, Drain: {TimeoutMinutes: 20}}}
expect: {stack: "UPDATE_*COMPLETE"}`, drawn.Surge))
	killed := 0
	for _, invocation := range journal.All[*journal.Invocation](v.Entries) {
		if invocation.Killed {
			killed++
		}
	}
	t.Logf("%s after %d launches, %d evictions and %d kills: %s%s", v.Stack, v.Entries.Count("launched web"), len(v.Evictions), killed, v.Reason, v.Message)

	if drawn.Obstacle != noObstacle {
		if v.Succeeded() || !v.Untouched() || !strings.Contains(v.Reason, "obstacle") {
			t.Errorf("the upgrade was not refused by name, before any change, for %s", drawn.Obstacle)
		}
		return
	}
	cameThrough(t, v)
	if len(drawn.Kills) > 0 && killed == 0 {
		t.Error("the handler was never killed")
	}
	// The undo of a failed roll cordons its empty surge nodes too, which is no drain.
	if !v.Succeeded() {
		return
	}
	if v.MostCordoned > drawn.MayCordon {
		t.Errorf("%d nodes were cordoned at once, with Surge %s", v.MostCordoned, drawn.Surge)
	}
	checkFinalGroup(t, c, drawn, v.Message)
}

func checkFinalGroup(t *testing.T, c *incluster.Cluster, drawn drawnCluster, message string) {
	group := c.Snapshot("shop").ScalingGroups["web"]
	if !strings.HasPrefix(group.Line(), "1.33 ") {
		t.Errorf("the group is left as %s", group.Line())
	}
	if group.Desired != drawn.Size || group.Max != drawn.Max {
		t.Errorf("the group is left as %s, with the message %q", group.Line(), message)
	}
}

// killInMidEviction carries out the kills in order. The first always comes, since every pod has to be evicted.
func killInMidEviction(t *testing.T, c *incluster.Cluster, kills []drawnKill) {
	if len(kills) == 0 {
		return
	}
	killer := c.NewKiller()
	var mu sync.Mutex
	passed := 0
	c.OnEviction(func(eviction *policyv1.Eviction) {
		mu.Lock()
		defer mu.Unlock()
		passed++
		if len(kills) == 0 || passed <= kills[0].After || !killer.Kill() {
			return
		}
		// The API server drops the request of a client that has died, so the test sends it again.
		if kills[0].Evicts {
			err := c.Admin.PolicyV1().Evictions(eviction.Namespace).Evict(context.Background(), eviction)
			if err != nil && !apierrors.IsTooManyRequests(err) {
				t.Logf("the last eviction of the killed handler: %v", err)
			}
		}
		kills = kills[1:]
		passed = 0
	})
}

// logLayoutOnFailure shows where nodes and pods were when the resource failed, before the rollback moves them.
func logLayoutOnFailure(t *testing.T, c *incluster.Cluster) {
	when(c, "Upgrade UPDATE_FAILED", func() {
		t.Logf("at the failure:\n%s\n%s", c.Get("get", "nodes", "-L", "topology.kubernetes.io/zone"), c.Get("get", "pods", "-n", "shop", "-o", "wide"))
	})
}
