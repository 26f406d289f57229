package step

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

func (f *fixture) tracker() Tracker {
	return Tracker{AWS: f.aws.Clients(), Now: f.clock.Now, Log: fake.Log()}
}

func (f *fixture) expectOutcome(want Outcome) {
	f.t.Helper()
	got, err := f.tracker().Poll(f.t.Context(), f.record.Run, f.op)
	if got != want || (err != nil) != (want == Failed) {
		f.t.Fatalf("outcome %d with error %v, want %d", got, err, want)
	}
	if want == Failed && !strings.Contains(err.Error(), f.op.String()) {
		f.t.Errorf("%q does not name %s", err, f.op.Object)
	}
}

func TestTheOutcomeOfAnUpdateIsItsStatus(t *testing.T) {
	for status, want := range map[types.UpdateStatus]Outcome{
		types.UpdateStatusInProgress: Running,
		types.UpdateStatusSuccessful: Succeeded,
		types.UpdateStatusFailed:     Failed,
		types.UpdateStatusCancelled:  Failed,
	} {
		t.Run(string(status), func(t *testing.T) {
			forEachUpdate(t, func(_ *testing.T, f *fixture, _ string) {
				f.expect("")
				f.aws.Updates[0].Status = status
				f.expectOutcome(want)
			})
		})
	}
}

func TestAnUpdateThatEKSDoesNotKnowIsGivenTimeToShow(t *testing.T) {
	forEachUpdate(t, func(_ *testing.T, f *fixture, _ string) {
		f.expect("")
		f.aws.Updates = nil
		f.clock.Advance(visibleWithin)
		f.expectOutcome(Running)
		f.clock.Advance(time.Second)
		f.expectOutcome(Obsolete)
	})
}

func TestTheFailedUpdateOfADeletedObjectIsObsolete(t *testing.T) {
	for _, kind := range []plan.Kind{plan.Addon, plan.ManagedGroup} {
		f := everyKind[kind](t)
		f.expect("")
		f.aws.Updates[0].Status = types.UpdateStatusFailed
		clear(f.aws.Addons)
		clear(f.aws.Groups)
		f.expectOutcome(Obsolete)
	}
}

func TestAFailedReadSaysNothingOfTheUpdate(t *testing.T) {
	for call, kind := range map[string]plan.Kind{"DescribeUpdate": plan.ControlPlane, "DescribeAddon": plan.Addon, "DescribeNodegroup": plan.ManagedGroup} {
		f := everyKind[kind](t)
		f.expect("")
		f.aws.Updates[0].Status = types.UpdateStatusFailed
		f.aws.Fail(call, fake.ErrThrottled)
		if got, err := f.tracker().Poll(t.Context(), f.record.Run, f.op); got != Running || !errors.Is(err, fake.ErrThrottled) {
			t.Errorf("%s: outcome %d, error %v", call, got, err)
		}
	}
}

func TestAnAddonMayRecoverAfterItsUpdateFailed(t *testing.T) {
	for _, tt := range []struct {
		status types.AddonStatus
		after  time.Duration
		want   Outcome
		notes  int
	}{
		{types.AddonStatusActive, time.Minute, Succeeded, 1},
		{types.AddonStatusUpdating, recoveryLimit, Running, 0},
		{types.AddonStatusDegraded, recoveryLimit + time.Second, Failed, 0},
		{types.AddonStatusUpdateFailed, time.Minute, Failed, 0},
	} {
		t.Run(string(tt.status), func(t *testing.T) {
			f := newFixture(t).withAddon()
			f.expect("")
			f.clock.Advance(time.Hour)
			f.aws.Updates[0].Status = types.UpdateStatusFailed
			f.aws.Addons["coredns"] = addon.Addon{Version: newDNS, Status: types.AddonStatusDegraded}
			f.expectOutcome(Running)

			f.clock.Advance(tt.after)
			f.aws.Addons["coredns"] = addon.Addon{Version: newDNS, Status: tt.status}
			f.expectOutcome(tt.want)
			if notes := f.record.Run.Notes; len(notes) != tt.notes {
				t.Errorf("notes %q", notes)
			}
		})
	}
}

func TestFindingTheUpdateOfAnOperation(t *testing.T) {
	f := newFixture(t)
	web := update.Subject{Nodegroup: "web"}
	f.aws.Start(fake.Update{Subject: web, Type: types.UpdateTypeVersionUpdate}).Status = types.UpdateStatusSuccessful
	f.aws.Start(fake.Update{Subject: web, Type: types.UpdateTypeConfigUpdate})
	f.aws.Start(fake.Update{Subject: web, Type: types.UpdateTypeVersionUpdate})
	for _, tt := range []struct{ name, group, updateID, want string }{
		{"by its ID", "web", "update-1", "update-1"},
		{"without one, the running update of a version", "web", "", "update-3"},
		{"none of another group", "api", "", ""},
		{"none that EKS does not know", "web", "update-9", ""},
	} {
		op := &run.Operation{Object: plan.Object{Kind: plan.ManagedGroup, Name: tt.group}, UpdateID: tt.updateID}
		if got, err := f.tracker().Find(t.Context(), op); got.ID != tt.want || err != nil {
			t.Errorf("%s: update %q, error %v", tt.name, got.ID, err)
		}
	}
}

func TestARaisedRollIsPolledOftenForAnHour(t *testing.T) {
	op := &run.Operation{Object: plan.Object{Kind: plan.ManagedGroup}, Called: fake.NewClock().Now()}
	op.BeginRaise(4)
	for running, want := range map[time.Duration]time.Duration{time.Minute: run.Soon, time.Hour: run.Later} {
		if got := Wait(op, op.Called.Add(running)); got.After != want {
			t.Errorf("after %s: %+v", running, got)
		}
	}
}

func TestAnUpdateIsPolledOftenWhenItMayEnd(t *testing.T) {
	called := fake.NewClock().Now()
	for _, tt := range []struct {
		kind          plan.Kind
		running, want time.Duration
	}{
		{plan.Addon, 0, run.Soon},
		{plan.ManagedGroup, 10 * time.Minute, run.Later},
		{plan.ControlPlane, time.Minute, run.Later},
		{plan.ControlPlane, 10 * time.Minute, run.Soon},
		{plan.ControlPlane, time.Hour, run.Later},
	} {
		got := Wait(&run.Operation{Object: plan.Object{Kind: tt.kind}, Called: called}, called.Add(tt.running))
		if got.After != tt.want || got.Reason != run.ForUpdate {
			t.Errorf("%s after %s: %+v", tt.kind, tt.running, got)
		}
	}
}
