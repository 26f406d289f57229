package roll

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func TestARollBeginsWithOneNewNodeAndNotesEachChange(t *testing.T) {
	f := newFixture(t, group{old: "abc"}, "3")
	clear(f.group.Tags)
	f.group.Suspended = nil
	f.group.Max = 3
	_, err := f.advance()
	f.must(err)
	f.wantChanges("suspend", "desired 4, max 4")
	want := map[string]string{
		"eks-upgrade/roll":     `{"format":1,"began":1000,"owed":1,"suspended":true}`,
		"eks-upgrade/max-size": `{"format":1,"before":3,"ours":[3,4]}`,
	}
	if diff := cmp.Diff(want, f.group.Tags); diff != "" {
		t.Error(diff)
	}
}

func TestSurge(t *testing.T) {
	proven := group{old: "aabbcc", ready: "a", surge: 1}
	for name, test := range map[string]struct {
		group group
		surge spec.Surge
		setup func(*fixture)
		want  []string
	}{
		"stays at one until that is Ready": {group: group{old: "aabbcc", pending: "a", surge: 1}, surge: "3"},
		"then grows to the number":         {group: proven, surge: "3", want: []string{"desired 9"}},
		"or to a share of the normal size": {group: proven, surge: "33%", want: []string{"desired 8"}},
		"but not beyond the old nodes":     {group: proven, surge: "9", want: []string{"desired 12"}},
		"has a node for each zone if there are volumes": {
			group: proven, surge: "1",
			setup: func(f *fixture) { addVolumes(f, "old-b1") },
			want:  []string{"desired 9"},
		},
		"does not grow during a pause": {
			group: proven, surge: "3",
			setup: func(f *fixture) { f.roll.Paused = true },
		},
		"is cancelled if it has no instance and no old node is left": {
			group: group{ready: "abc", surge: 2, unfilled: 2}, surge: "2",
			want: []string{"desired 3", "resume"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, test.group, test.surge)
			if test.setup != nil {
				test.setup(f)
			}
			_, err := f.advance()
			f.must(err)
			f.wantChanges(test.want...)
		})
	}
}

func TestOldNodesAreUnschedulableOnlyInAZoneWithANewNode(t *testing.T) {
	const firm, soft = corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule
	for surge, want := range map[spec.Surge]map[string]corev1.TaintEffect{
		"1": {"old-a1": firm, "old-b1": soft},
		"0": {"old-a1": soft, "old-b1": soft},
	} {
		f := newFixture(t, group{old: "ab", ready: "a", pending: "b"}, surge)
		_, err := f.advance()
		f.must(err)
		nodes, err := f.roll.Kube.Nodes(t.Context())
		f.must(err)
		got := map[string]corev1.TaintEffect{}
		for _, n := range nodes {
			if n.Outdated() {
				got[n.Name] = n.Spec.Taints[0].Effect
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("with a surge of %s: %s", surge, diff)
		}
	}
}

func TestOnlyTheLastOldInstancesAreNotReplaced(t *testing.T) {
	f := newFixture(t, group{old: "abc", ready: "ab", surge: 2}, "2")
	_, err := f.advance()
	f.must(err)
	ofAnotherGroup := &cluster.Node{}
	f.must(f.roll.Terminate(t.Context(), []*cluster.Node{f.instance("old-a1").Node, f.instance("old-b1").Node, ofAnotherGroup}))
	f.wantChanges("replace old-a1", "remove old-b1")
	if got := f.notes().state.SurgeCapacity; got != 1 {
		t.Errorf("a surge of %d is left, want 1", got)
	}
}

func TestAFinishedRollLeavesNothingOfItsOwn(t *testing.T) {
	f := newFixture(t, group{ready: "abc"}, "1")
	f.group.Tags[cluster.MaxSizeTag] = `{"format":1,"before":3,"ours":[3,20]}`
	f.group.Tags[cluster.TemplateTagPrefix+"lt-1"] = `{"format":1,"ref":"1","version":"1"}`
	f.group.Tags["team"] = "shop"
	status, err := f.advance()
	if err != nil || !status.Done {
		t.Fatalf("status: %+v; error: %v", status, err)
	}
	f.wantChanges("max 3", "resume")
	want := []string{"set " + cluster.RollTag, "delete " + cluster.MaxSizeTag, "delete " + cluster.TemplateTagPrefix + "lt-1", "delete " + cluster.RollTag}
	if diff := cmp.Diff(want, f.aws.tagCalls); diff != "" {
		t.Error(diff)
	}
}

func TestSurgeSmallerThanAnyInstanceStaysAndIsReported(t *testing.T) {
	f := newFixture(t, group{ready: "a", surge: 1, unfilled: 3}, "0")
	f.instance("new-a1").Weight = 4
	status, err := f.advance()
	if err != nil || !status.Done || f.group.Changed() {
		t.Fatalf("status: %+v; tags: %v; error: %v", status, f.group.Tags, err)
	}
	if want := (run.Surplus{Capacity: 1, Desired: 4, Max: 20, MaxBefore: 20}); status.Left != want {
		t.Errorf("left %+v, want %+v", status.Left, want)
	}
}

func TestTheSurplusOfAnEarlierRollIsSurgeUnlessTheGroupWasResized(t *testing.T) {
	for name, test := range map[string]struct {
		desiredThen int
		want        []string
		wantMax     int
	}{
		"the same size": {desiredThen: 3, wantMax: 2},
		"resized":       {desiredThen: 5, want: []string{"desired 4"}, wantMax: 20},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, group{old: "ab", ready: "c"}, "1")
			clear(f.group.Tags)
			f.roll.Surplus = run.Surplus{Capacity: 1, Desired: test.desiredThen, Max: 20, MaxBefore: 2}
			_, err := f.advance()
			f.must(err)
			f.wantChanges(test.want...)
			if got, _ := f.notes().originalMax(); got != test.wantMax {
				t.Errorf("the maximum would go back to %d, want %d", got, test.wantMax)
			}
		})
	}
}
