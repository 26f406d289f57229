package roll

import (
	"errors"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// AWS's times are whole seconds, so a poll often falls exactly on the timeout. Groups that began
// together must then fail together, and not by the milliseconds that pass between them.
func TestAnInstanceThatHasNotJoinedFailsTheRollAtTheTimeout(t *testing.T) {
	const timeout = 3 * time.Minute
	launched := time.Unix(1_800_000_000, 0)
	for age, fails := range map[time.Duration]bool{timeout - time.Second: false, timeout: true, timeout + time.Millisecond: true} {
		g := surged(`{"format":1,"owed":1}`)
		g.Instances[0].Launched = launched
		r := Roll{JoinTimeout: timeout, Now: launched.Add(age), Operation: &run.Operation{}, fresh: g.Instances}
		r.capacityTracker, _ = open(asg.Client{API: &refusing{}}, g)
		if _, err := r.checkNewcomers(t.Context()); errors.As(err, new(NotJoined)) != fails {
			t.Errorf("after %s: %v", age, err)
		}
	}
}

func TestSurgeSmallerThanAnyInstanceStaysAndIsReported(t *testing.T) {
	node := readyIn("a")[0].Node
	node.Status.NodeInfo.KubeletVersion = "v1.33.0"
	g := surged(`{"format":1,"owed":1}`)
	g.Suspended = []string{cluster.AZRebalance}
	g.Instances[0].Weight, g.Instances[0].Node = 4, node

	r := Roll{Client: asg.Client{API: &refusing{}}, Group: g, Target: plan.ScalingTarget{Version: 33}, Operation: &run.Operation{}}
	status, err := r.Advance(t.Context())
	if err != nil || !status.Done || len(status.Drain) > 0 || g.Changed() {
		t.Fatalf("status: %+v; tags: %v; error: %v", status, g.Tags, err)
	}
	if want := (run.Surplus{Capacity: 1, Desired: 4, Max: 9, MaxBefore: 9}); status.Left != want {
		t.Errorf("left %+v, want %+v", status.Left, want)
	}
}
