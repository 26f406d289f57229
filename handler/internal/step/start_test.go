package step

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/google/go-cmp/cmp"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// forEachUpdate runs a test for each kind of step that is one EKS update, and names the call that starts it.
func forEachUpdate(t *testing.T, test func(t *testing.T, f *fixture, call string)) {
	for kind, call := range map[plan.Kind]string{
		plan.ControlPlane: "UpdateClusterVersion",
		plan.Addon:        "UpdateAddon",
		plan.ManagedGroup: "UpdateNodegroupVersion",
	} {
		t.Run(string(kind), func(t *testing.T) { test(t, everyKind[kind](t), call) })
	}
}

func distinct(tokens []string) int { return len(slices.Compact(tokens)) }

// expectRejection has EKS reject a call until the step stops waiting, and returns the last result.
func (f *fixture) expectRejection(call string, rejection error) (Result, error) {
	f.t.Helper()
	f.aws.Fail(call, rejection)
	for range maxRefusals - 1 {
		f.expect(run.ForEKS)
	}
	return f.reconcile()
}

func TestAnUpdateStartsWithTheStepsTarget(t *testing.T) {
	for kind, want := range map[plan.Kind]fake.Update{
		plan.ControlPlane: {Type: types.UpdateTypeVersionUpdate, Version: "1.33"},
		plan.Addon:        {Type: types.UpdateTypeAddonUpdate, Subject: update.Subject{Addon: "coredns"}, Version: newDNS},
		plan.ManagedGroup: {Type: types.UpdateTypeVersionUpdate, Subject: update.Subject{Nodegroup: "web"}, Version: "1.32", Release: "1.32.0-20260101"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			f := everyKind[kind](t)
			f.expect("")
			want.ID = f.op.UpdateID
			want.Status = types.UpdateStatusInProgress
			want.Token = run.Token("run-1", f.op.String(), f.op.To, "0")
			if diff := cmp.Diff([]*fake.Update{&want}, f.aws.Updates); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestALostAnswerLeadsToTheSameUpdate(t *testing.T) {
	for name, between := range map[string]func(f *fixture, call string){
		"at the next try": func(*fixture, string) {},
		"after a crash":   func(f *fixture, _ string) { f.crash() },
		"after a 409": func(f *fixture, call string) {
			f.aws.Fail(call, fake.ErrConflict)
			f.expect(run.ForEKS)
		},
		"after a rejection": func(f *fixture, call string) {
			f.aws.Fail(call, fake.ErrRejected)
			_, err := f.reconcile() // A hop finds its update here already.
			fake.Must(f.t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			forEachUpdate(t, func(t *testing.T, f *fixture, call string) {
				f.aws.LoseAnswer(call)
				if _, err := f.reconcile(); !cloud.Transient(err) || f.op.Phase() != run.Requested {
					t.Fatalf("error %v, phase %s", err, f.op.Phase())
				}
				between(f, call)
				f.aws.Fail(call, nil)
				f.expect("")
				if len(f.aws.Updates) != 1 || f.op.UpdateID != "update-1" || distinct(f.aws.Calls(call)) != 1 {
					t.Errorf("update %s of %d, tokens %q", f.op.UpdateID, len(f.aws.Updates), f.aws.Calls(call))
				}
			})
		})
	}
}

func TestATokenChangesOnlyAfterACallThatDefinitelyStartedNothing(t *testing.T) {
	for _, tt := range []struct {
		err    error
		phase  run.Phase
		tokens int
	}{
		{fake.ErrRejected, run.Pending, 2},
		{fake.ErrConflict, run.Pending, 2},
		{fake.ErrDenied, run.Pending, 2},
		{fake.ErrThrottled, run.Requested, 1},
		{fake.ErrServer, run.Requested, 1},
		{context.DeadlineExceeded, run.Requested, 1},
		{context.Canceled, run.Requested, 1},
		{fake.Error{Code: "UnreadableReply", Status: 200}, run.Requested, 1},
	} {
		t.Run(tt.err.Error(), func(t *testing.T) {
			forEachUpdate(t, func(t *testing.T, f *fixture, call string) {
				f.aws.Fail(call, tt.err)
				result, err := f.reconcile()
				if waits := len(result.Waits) > 0; waits == errors.Is(err, tt.err) {
					t.Errorf("want either a wait or the error, got %v and %v", result.Waits, err)
				}
				if f.op.Phase() != tt.phase || len(f.events) > 0 {
					t.Errorf("phase %s, events %v", f.op.Phase(), f.events)
				}
				f.aws.Fail(call, nil)
				f.expect("")
				if got := distinct(f.aws.Calls(call)); got != tt.tokens {
					t.Errorf("%d tokens, want %d", got, tt.tokens)
				}
			})
		})
	}
}

func TestALastingRejectionFailsWithEKSsReason(t *testing.T) {
	forEachUpdate(t, func(t *testing.T, f *fixture, call string) {
		_, err := f.expectRejection(call, fake.ErrRejected)
		if fake.FailureCode(err) != failure.GeneralServiceException || !strings.Contains(err.Error(), "InvalidParameterException") {
			t.Errorf("error %v", err)
		}
		if f.record.Run.Acted() {
			t.Error("the run counts as having changed the cluster")
		}
	})
}

func TestA409StartsTheCountOfRejectionsAgain(t *testing.T) {
	forEachUpdate(t, func(_ *testing.T, f *fixture, call string) {
		for range 2 * maxRefusals {
			f.aws.Fail(call, fake.ErrRejected)
			f.expect(run.ForEKS)
			f.aws.Fail(call, fake.ErrConflict)
			f.expect(run.ForEKS)
		}
	})
}

func TestHowLongARunWaitsOutA409(t *testing.T) {
	const forever = 3 * time.Hour
	hidden := func(subject update.Subject) func(*fixture) {
		return func(f *fixture) { f.aws.Start(fake.Update{Subject: subject, Type: types.UpdateTypeConfigUpdate}) }
	}
	for _, tt := range []struct {
		name  string
		given func(*fixture)
		want  time.Duration
	}{
		{"nothing explains it", func(*fixture) {}, time.Hour},
		{"the group is DEGRADED", func(f *fixture) {
			f.editGroup("web", func(g *cluster.ManagedGroup) { g.Status = types.NodegroupStatusDegraded })
		}, 10 * time.Minute},
		{"the cluster is UPDATING", func(f *fixture) { f.aws.ControlPlane.Status = types.ClusterStatusUpdating }, forever},
		{"an add-on is UPDATING", func(f *fixture) {
			f.aws.Addons["coredns"] = addon.Addon{Version: newDNS, Status: types.AddonStatusUpdating, Catalog: dnsCatalog()}
			f.properties.Addons.Version = spec.Keep
		}, forever},
		{"the run has another update", func(f *fixture) { f.record.Run.Operations = []*run.Operation{{UpdateID: "other"}} }, forever},
		{"only the group's updates show one", hidden(update.Subject{Nodegroup: "web"}), forever},
		{"only the cluster's updates show one", hidden(update.Subject{}), forever},
	} {
		t.Run(tt.name, func(t *testing.T) {
			const pause = 5 * time.Minute
			f := newFixture(t).withManagedGroup()
			tt.given(f)
			f.aws.Fail("UpdateNodegroupVersion", fake.ErrConflict)
			for waited := time.Duration(0); waited <= tt.want; waited += pause {
				f.expect(run.ForEKS)
				f.clock.Advance(pause)
			}
			if tt.want != forever {
				_ = f.expectFailure(failure.ResourceConflict)
			}
		})
	}
}

func TestAnUpdateThatSucceededIsNotRepeated(t *testing.T) {
	forEachUpdate(t, func(t *testing.T, f *fixture, call string) {
		f.expect("")
		f.state.FinishOperation(f.record, f.op, f.clock.Now())
		f.clock.Advance(visibleWithin)
		f.expect(run.ForEKS)
		f.clock.Advance(time.Second)
		_ = f.expectFailure(failure.NotStabilized)
		if calls := f.aws.Calls(call); len(calls) != 1 {
			t.Errorf("%d calls", len(calls))
		}
	})
}
