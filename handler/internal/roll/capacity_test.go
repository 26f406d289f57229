package roll

import (
	"net/http"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// These are races and refusals that fall inside one invocation, where no scenario can put them.

func TestAResizeKeepsWhatAnAutoscalerJustAdded(t *testing.T) {
	f := newFixture(t, group{old: "abc"}, "1")
	f.aws.group = &cluster.ScalingGroup{Desired: 7, Max: 20}
	f.must(f.notes().resize(t.Context(), 1))
	f.wantChanges("desired 8")
	if got := f.notes().state.SurgeCapacity; got != 1 {
		t.Errorf("the surge is %d, want 1", got)
	}
}

func TestCapacityThatHasJustBeenFilledIsNotRemoved(t *testing.T) {
	f := newFixture(t, group{old: "abc", surge: 1, unfilled: 1}, "1")
	f.aws.group = newFixture(t, group{old: "abc", pending: "a"}, "1").group
	f.must(f.notes().cancelLaunches(t.Context()))
	f.wantChanges()
}

func TestAnUndoIsRetriedIfSurgeHasJustBeenFilled(t *testing.T) {
	f := newFixture(t, group{old: "abc", surge: 1, unfilled: 1}, "1")
	f.aws.group = newFixture(t, group{old: "abc", pending: "a"}, "1").group
	left, err := Undo(t.Context(), f.roll.Client, f.roll.Kube, f.group)
	if !cloud.Transient(err) || left.Capacity > 0 || !f.group.Changed() {
		t.Errorf("error: %v; surplus: %+v; tags: %v", err, left, f.group.Tags)
	}
}

func TestTheUsersMaximumSurvivesSeveralResizes(t *testing.T) {
	f := newFixture(t, group{old: "abc"}, "1")
	f.group.Max = 3
	for range 3 {
		f.must(f.notes().resize(t.Context(), 1))
	}
	if got, _ := f.notes().originalMax(); got != 3 || f.group.Max != 6 {
		t.Errorf("the maximum is %d, and would go back to %d", f.group.Max, got)
	}
}

func TestAResizeWhoseAnswerIsLostCountsOnlyIfItHappened(t *testing.T) {
	for desired, want := range map[int]int{3: 0, 5: 2} {
		f := newFixture(t, group{old: "abc"}, "2")
		f.aws.errors["desired 5"] = awsError(http.StatusInternalServerError, "InternalFailure")
		if f.notes().resize(t.Context(), 2) == nil {
			t.Fatal("the resize succeeded")
		}
		f.group.Desired = desired
		if got := f.notes().state.SurgeCapacity; got != want {
			t.Errorf("at a desired capacity of %d the surge is %d, want %d", desired, got, want)
		}
	}
}

func TestAFailedTerminationOfAnInstanceThatIsGoneAfterwards(t *testing.T) {
	for name, test := range map[string]struct {
		err       error
		wantSurge int
	}{
		"someone else had terminated it": {awsError(http.StatusBadRequest, "ValidationError"), 1},
		"only the answer was lost":       {awsError(http.StatusInternalServerError, "InternalFailure"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, group{old: "a", ready: "a", surge: 1}, "1")
			f.aws.errors["remove old-a1"] = test.err
			if f.notes().terminate(t.Context(), f.instance("old-a1"), true) == nil {
				t.Fatal("the termination succeeded")
			}
			f.group.Instances = f.group.Instances[1:]
			if got := f.notes().state.SurgeCapacity; got != test.wantSurge {
				t.Errorf("the surge is %d, want %d", got, test.wantSurge)
			}
		})
	}
}

func TestARaisedMinimumTakesOverTheSurge(t *testing.T) {
	f := newFixture(t, group{old: "a", ready: "a", surge: 1}, "1")
	f.group.Min = 2
	f.must(f.notes().terminate(t.Context(), f.instance("old-a1"), true))
	f.wantChanges("replace old-a1")
	if got := f.notes().state.SurgeCapacity; got != 0 {
		t.Errorf("the surge is %d, want 0", got)
	}
}
