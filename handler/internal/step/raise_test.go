package step

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

func (f *fixture) withRaise() *fixture {
	f.withManagedGroup().editGroup("web", func(g *cluster.ManagedGroup) { g.Size = 8 })
	f.properties.Nodes.MaxUnavailable = "50%"
	return f
}

// finishSetting ends the last update, and leaves the group with a setting.
func (f *fixture) finishSetting(setting string) {
	f.aws.Updates[len(f.aws.Updates)-1].Status = types.UpdateStatusSuccessful
	f.editGroup("web", func(g *cluster.ManagedGroup) { g.Unavailable = cluster.ParseUnavailable(setting) })
	f.clock.Advance(time.Minute)
}

func (f *fixture) expectUpdates(want ...string) {
	f.t.Helper()
	var got []string
	for _, u := range f.aws.Updates {
		got = append(got, u.Config+u.Version)
	}
	f.same("the updates", got, want...)
}

func TestARaiseSurvivesTheLossOfAnyAnswer(t *testing.T) {
	for _, call := range []string{"TagResource", "UpdateNodegroupConfig"} {
		f := newFixture(t).withRaise()
		f.aws.LoseAnswer(call)
		if _, err := f.reconcile(); !cloud.Transient(err) {
			t.Fatalf("%s: error %v", call, err)
		}
		f.crash()
		if !f.state.HasChanges() {
			t.Errorf("%s: an undo would not look at the group", call)
		}
		if len(f.aws.Updates) > 0 {
			f.finishSetting("4")
		}
		f.expect(run.ForEKS)
		f.finishSetting("4")
		f.expect("")

		f.expectUpdates("4 DEFAULT", "1.32")
		if raise, err := f.aws.Groups["web"].ReadRaise(); err != nil || raise.Before.String() != "1" || len(f.events) != 1 {
			t.Errorf("%s: the tag says %+v, %v, and the events are %v", call, raise, err, f.events)
		}
	}
}

func TestNothingIsRaisedWithoutItsTag(t *testing.T) {
	f := newFixture(t).withRaise()
	f.aws.Fail("TagResource", fake.ErrDenied)
	if _, err := f.reconcile(); !cloud.Denied(err) {
		t.Errorf("error %v", err)
	}
	f.expectUpdates()
}

func TestAValueThatSomeoneSetsAfterTheRaiseStays(t *testing.T) {
	f := newFixture(t).withRaise()
	f.expect(run.ForEKS)
	f.finishSetting("2")
	f.expect("")
	f.expectUpdates("4 DEFAULT", "1.32")
}

func TestARollUsesARaiseThatWasLeftOnlyIfItAsksForTheSame(t *testing.T) {
	left := func(asked string) *fixture {
		f := newFixture(t).withRaise()
		f.properties.Nodes.MaxUnavailable = asked
		f.editGroup("web", func(g *cluster.ManagedGroup) {
			g.Unavailable = cluster.Unavailable{Value: 4}
			g.RaiseTag = "format=1 before=1 raised=4 asked=0"
		})
		return f
	}
	f := left("4")
	f.expect("")
	f.expectUpdates("1.32")

	f = left("2")
	f.expect(run.ForEKS)
	f.finishSetting("1")
	f.expect(run.ForEKS) // The tag goes.
	f.expect(run.ForEKS)
	f.finishSetting("2")
	f.expect("")
	f.expectUpdates("1 DEFAULT", "2 DEFAULT", "1.32")
}
