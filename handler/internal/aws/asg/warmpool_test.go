package asg

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

func TestOnlyTheOutdatedInstancesOfAWarmPoolAreTerminated(t *testing.T) {
	for hasPool, want := range map[bool][]string{true: {"i-old"}, false: nil} {
		f := &fakeAWS{warmPool: []types.Instance{
			{InstanceId: new("i-old"), LaunchTemplate: template("lt-1", "1"), LifecycleState: "Warmed:Stopped"},
			{InstanceId: new("i-going"), LaunchTemplate: template("lt-1", "1"), LifecycleState: "Warmed:Terminating"},
			{InstanceId: new("i-new"), LaunchTemplate: template("lt-1", "2"), LifecycleState: "Warmed:Stopped"},
		}}
		g := newGroup(types.AutoScalingGroup{LaunchTemplate: template("lt-1", "2")})
		g.WarmPool = hasPool
		count, err := f.client().FlushWarmPool(t.Context(), g)
		if err != nil || count != len(want) || !slices.Equal(f.terminated, want) {
			t.Errorf("it counts %d and terminates %v, want %v: %v", count, f.terminated, want, err)
		}
	}
}
