package unavailable_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/unavailable"
)

// fixture has the group web, which was raised from 10% to 4.
type fixture struct {
	aws   *fake.AWS
	clock *fake.Clock
	state *run.State
}

func newFixture(setting string, age time.Duration) fixture {
	f := fixture{fake.NewAWS(), fake.NewClock(), run.NewState()}
	raise := cluster.Raise{Before: cluster.ParseUnavailable("10%"), To: 4, Asked: f.clock.Now().Add(-age).Unix()}
	f.aws.Groups["web"] = cluster.ManagedGroup{Version: 32, Size: 8, Unavailable: cluster.ParseUnavailable(setting), RaiseTag: raise.Tag()}
	f.state.ExpectRaise("web")
	return f
}

// restore says how far one call got.
func (f fixture) restore(t *testing.T) string {
	clients := f.aws.Clients()
	err := unavailable.Restorer{Groups: clients.Groups, Updates: clients.Updates, Now: f.clock.Now}.RestoreAll(t.Context(), f.state)
	switch {
	case errors.As(err, new(unavailable.Restoring)):
		return "waits"
	case err != nil:
		return "fails"
	case len(f.state.Leftovers()) > 0:
		return "left"
	case f.state.HasChanges():
		return "still on record"
	}
	return "done"
}

func TestRestore(t *testing.T) {
	for name, c := range map[string]struct {
		setting string
		age     time.Duration
		running types.UpdateType
		refusal error
		tag     string
		want    string
		lowers  bool
	}{
		"raised":                          {setting: "4", want: "waits", lowers: true},
		"restored":                        {setting: "10%", want: "done"},
		"someone else's value":            {setting: "3", want: "done"},
		"someone else's percentage":       {setting: "4%", want: "done"},
		"the raise is under way":          {setting: "10%", running: types.UpdateTypeConfigUpdate, want: "waits"},
		"the raise may not be listed yet": {setting: "10%", age: time.Second, want: "waits"},
		"rolling":                         {setting: "4", running: types.UpdateTypeVersionUpdate, want: "left"},
		"rolling at its own pace":         {setting: "10%", running: types.UpdateTypeVersionUpdate, want: "done"},
		"a 409 without an update":         {setting: "4", refusal: fake.ErrConflict, want: "waits", lowers: true},
		"denied":                          {setting: "4", refusal: fake.ErrDenied, want: "fails", lowers: true},
		"a later release's tag":           {setting: "4", tag: "format=2", want: "fails"},
	} {
		f := newFixture(c.setting, cmp.Or(c.age, time.Hour))
		g := f.aws.Groups["web"]
		g.RaiseTag = cmp.Or(c.tag, g.RaiseTag)
		f.aws.Groups["web"] = g
		if c.running != "" {
			f.aws.Start(fake.Update{Subject: update.Subject{Nodegroup: "web"}, Type: c.running})
		}
		f.aws.Fail("UpdateNodegroupConfig", c.refusal)

		got := f.restore(t)
		lowered := len(f.aws.Calls("UpdateNodegroupConfig")) > 0
		untagged := f.aws.Groups["web"].RaiseTag == ""
		if got != c.want || lowered != c.lowers || untagged != (c.want == "done") {
			t.Errorf("%s: it %s, lowered: %t, untagged: %t", name, got, lowered, untagged)
		}
	}
}

func TestADeletedGroupNeedsNoRestore(t *testing.T) {
	f := newFixture("4", time.Hour)
	delete(f.aws.Groups, "web")
	if got := f.restore(t); got != "done" {
		t.Errorf("it %s", got)
	}
}

func TestARestoreIsAskedForAgainOnlyAfterItFailed(t *testing.T) {
	f := newFixture("4", time.Hour)
	g := f.aws.Groups["web"]
	g.MinimalSurge = true
	f.aws.Groups["web"] = g

	f.aws.LoseAnswer("UpdateNodegroupConfig")
	f.restore(t)
	f.restore(t)
	f.aws.Updates[0].Status = types.UpdateStatusFailed
	f.restore(t)

	var asked []string
	for _, u := range f.aws.Updates {
		asked = append(asked, u.Config)
	}
	if !slices.Equal(asked, []string{"10% MINIMAL", "10% MINIMAL"}) {
		t.Errorf("the updates are %q", asked)
	}
}
