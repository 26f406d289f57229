package roll

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// readyIn is a Ready instance for each letter, which names its zone.
func readyIn(zones string) (instances []*cluster.Instance) {
	for _, zone := range zones {
		node := &cluster.Node{}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		instances = append(instances, &cluster.Instance{Zone: string(zone), Weight: 1, Node: node})
	}
	return instances
}

// The group has six nodes and a surge of three.
func TestABatchLeavesTheZonesLevel(t *testing.T) {
	for _, c := range []struct {
		name, old, fresh, standby string
		want                      string
	}{
		{name: "one from each zone in turn", old: "aabbcc", fresh: "abc", want: "abc"},
		{name: "none that repays beside one that is refilled", old: "abbcc", fresh: "aabc", want: "bc"},
		{name: "all that repay at once", old: "abc", fresh: "aabbcc", want: "abc"},
		{name: "not from a zone for its late refills", old: "abbcc", fresh: "bc", want: "b"},
		{name: "as if those in standby were not there", old: "aabbcc", fresh: "b", standby: "a", want: "a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := Roll{Surge: "3", old: readyIn(c.old), fresh: readyIn(c.fresh)}
			standby := readyIn(c.standby)
			for _, i := range standby {
				i.Standby = true
			}
			r.Group = &cluster.ScalingGroup{Desired: 9, Launches: []*cluster.Launch{{}}, Instances: slices.Concat(r.old, r.fresh, standby)}
			r.capacityTracker = &capacityTracker{ScalingGroup: r.Group, rollState: rollState{SurgeCapacity: 3}}
			toDrain, _, err := r.toDrain(t.Context())
			got := ""
			for _, i := range toDrain {
				got += i.Zone
			}
			if err != nil || got != c.want {
				t.Errorf("drains in %q, want %q; error: %v", got, c.want, err)
			}
		})
	}
}
