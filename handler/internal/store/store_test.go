package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store/storetest"
)

type fixture struct {
	t     *testing.T
	db    *storetest.DynamoDB
	table store.Table
	now   time.Time
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, db: storetest.New(), now: time.Unix(1_000_000, 0).UTC()}
	f.table = store.Table{API: f.db, Name: "state", Now: func() time.Time { return f.now }}
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) fails(err, want error) {
	f.t.Helper()
	if !errors.Is(err, want) {
		f.t.Fatalf("the error is %v, want %v", err, want)
	}
}

// lease takes a cluster's lease, and gives its state a record so that it is worth keeping.
func (f *fixture) lease(cluster string) *store.Lease {
	f.t.Helper()
	l, err := f.table.Lease(f.t.Context(), cluster)
	f.must(err)
	if len(l.Records) == 0 {
		l.Records[spec.ScopeAll] = &run.Record{}
	}
	return l
}

func (f *fixture) leaseErr() error {
	_, err := f.table.Lease(f.t.Context(), "shop")
	return err
}

func (f *fixture) read() *run.State {
	f.t.Helper()
	state, err := f.table.Read(f.t.Context(), "shop")
	f.must(err)
	return state
}

func (f *fixture) increment(lifetime time.Duration) error {
	return store.Update(f.t.Context(), f.table, "counter", lifetime, func(n *int) bool {
		*n++
		return true
	})
}

func (f *fixture) attribute(key, name string) string { return storetest.Text(f.db.Items[key][name]) }

func TestALeaseKeepsOthersOutUntilItIsReleased(t *testing.T) {
	f := newFixture(t)
	first := f.lease("shop")
	f.fails(f.leaseErr(), store.ErrLeased)
	f.lease("another")

	first.Version = 33
	f.must(first.Save(t.Context()))
	f.fails(f.leaseErr(), store.ErrLeased)
	f.must(first.Release(t.Context()))
	if second := f.lease("shop"); second.Version != 33 {
		t.Errorf("the next invocation sees %s", second.Version)
	}
}

func TestAnExpiredLeaseCannotOverwriteItsSuccessor(t *testing.T) {
	f := newFixture(t)
	late := f.lease("shop")
	f.now = f.now.Add(store.LeaseTerm - time.Second)
	f.fails(f.leaseErr(), store.ErrLeased)

	f.now = f.now.Add(time.Second)
	successor := f.lease("shop")
	successor.Version = 34
	f.must(successor.Save(t.Context()))

	late.Version = 33
	f.fails(late.Save(t.Context()), store.ErrLeased)
	f.fails(late.Release(t.Context()), store.ErrLeased)
	clear(late.Records)
	f.fails(late.Release(t.Context()), store.ErrLeased)
	if got := f.read().Version; got != 34 {
		t.Errorf("the table has %s", got)
	}
}

func TestOnlyOneOfTwoInvocationsGetsTheLease(t *testing.T) {
	for _, existing := range []bool{false, true} {
		f := newFixture(t)
		if existing {
			f.must(f.lease("shop").Release(t.Context()))
		}
		var winner *store.Lease
		f.db.BeforeWrite = func() { winner = f.lease("shop") }
		f.fails(f.leaseErr(), store.ErrLeased)
		f.must(winner.Save(t.Context()))
	}
}

func TestALeaseSurvivesAFailedWriteWhetherOrNotItTookEffect(t *testing.T) {
	f := newFixture(t)
	l := f.lease("shop")
	for range 2 {
		f.db.LoseAnswer = true
		f.fails(l.Save(t.Context()), storetest.ErrLost)
	}
	f.must(l.Save(t.Context()))

	f.db.Err = errors.New("down")
	f.fails(l.Save(t.Context()), f.db.Err)
	f.db.Err = nil
	l.Version = 34
	f.must(l.Release(t.Context()))
	if state := f.read(); state.Version != 34 || !state.LeasedUntil.IsZero() {
		t.Errorf("the table has %+v", state)
	}
}

func TestReleaseDeletesOnlyAStateThatNothingNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*run.State)
		kept   bool
	}{
		"only what was observed":  {func(s *run.State) { s.Version = 33 }, false},
		"a resource":              {func(s *run.State) { s.Records[spec.ScopeNodes] = &run.Record{} }, true},
		"the CLI's record":        {func(s *run.State) { s.Manual = &run.Record{} }, true},
		"temporary changes alone": {func(s *run.State) { s.Marked = &run.Connection{} }, true},
	} {
		f := newFixture(t)
		l, err := f.table.Lease(t.Context(), "shop")
		f.must(err)
		c.change(l.State)
		f.db.LoseAnswer = true
		f.fails(l.Release(t.Context()), storetest.ErrLost)
		f.must(l.Release(t.Context()))
		if kept := len(f.db.Items) > 0; kept != c.kept {
			t.Errorf("%s: kept is %t", name, kept)
		}
	}
}

func TestAnItemThatCannotBeReadIsNeverChanged(t *testing.T) {
	for advice, stored := range map[string]struct{ format, state string }{
		"install that release again": {"2", "{}"},
		"delete it":                  {"1", "{"},
	} {
		f := newFixture(t)
		for _, key := range []string{"cluster#shop", "counter"} {
			f.db.Items[key] = storetest.Item{
				"pk":     &types.AttributeValueMemberS{Value: key},
				"format": &types.AttributeValueMemberN{Value: stored.format},
				"state":  &types.AttributeValueMemberS{Value: stored.state},
			}
		}
		_, readErr := f.table.Read(t.Context(), "shop")
		_, _, listErr := f.table.List(t.Context(), "")
		for _, err := range []error{readErr, listErr, f.leaseErr(), f.increment(0)} {
			if !errors.As(err, new(store.Unreadable)) || !strings.Contains(err.Error(), advice) {
				t.Errorf("the error is %v, want the advice %q", err, advice)
			}
		}
		if f.db.Writes > 0 {
			t.Errorf("%+v was overwritten", stored)
		}
	}
}

func TestUpdateStartsAgainAfterALostRace(t *testing.T) {
	f := newFixture(t)
	f.db.BeforeWrite = func() { f.must(f.increment(0)) }
	f.must(f.increment(0))
	if got := f.attribute("counter", "state"); got != "2" {
		t.Errorf("two increments give %s", got)
	}
}

func TestUpdateGivesUpAfterFiveLostRaces(t *testing.T) {
	f := newFixture(t)
	tries := 0
	err := store.Update(t.Context(), f.table, "counter", 0, func(*int) bool {
		tries++
		f.must(f.increment(0))
		return true
	})
	f.fails(err, store.ErrLeased)
	if tries != 5 {
		t.Errorf("it tried %d times", tries)
	}
}

func TestUpdateDoesNotRepeatAChangeThatMayHaveTakenEffect(t *testing.T) {
	f := newFixture(t)
	f.db.LoseAnswer = true
	f.fails(f.increment(0), storetest.ErrLost)
	f.must(store.Update(t.Context(), f.table, "counter", 0, func(*int) bool { return false }))
	if f.db.Writes != 1 {
		t.Errorf("%d writes", f.db.Writes)
	}
}

func TestOnlyAnItemWithALifetimeExpires(t *testing.T) {
	f := newFixture(t)
	f.must(f.increment(0))
	f.must(f.lease("shop").Release(t.Context()))
	if got := f.attribute("counter", "expires") + f.attribute("cluster#shop", "expires"); got != "" {
		t.Errorf("an item expires at %s", got)
	}
	f.must(f.increment(time.Minute))
	if got := f.attribute("counter", "expires"); got != "1000060" {
		t.Errorf("after Update it expires at %s", got)
	}
	f.must(store.Put(t.Context(), f.table, "counter", time.Hour, new(7)))
	if got := f.attribute("counter", "state") + " until " + f.attribute("counter", "expires"); got != "7 until 1003600" {
		t.Errorf("after Put it is %s", got)
	}
}

func TestListGivesEveryResourceOnceAndNothingElse(t *testing.T) {
	f := newFixture(t)
	f.must(f.increment(0))
	var want, got []spec.Identifier
	for i := range 150 {
		name := fmt.Sprintf("c%03d", i)
		l := f.lease(name)
		l.Records = map[spec.Scope]*run.Record{spec.ScopeNodes: {}, spec.ScopeControlPlane: {}}
		l.Manual = &run.Record{}
		f.must(l.Release(t.Context()))
		want = append(want, spec.Identifier{ClusterName: name, Scope: spec.ScopeControlPlane}, spec.Identifier{ClusterName: name, Scope: spec.ScopeNodes})
	}
	first, token, err := f.table.List(t.Context(), "")
	f.must(err)
	second, token, err := f.table.List(t.Context(), token)
	f.must(err)
	got = slices.Concat(first, second)
	if token != "" || !slices.Equal(got, want) {
		t.Errorf("listed %d of %d resources, and the token is %q", len(got), len(want), token)
	}
}

func TestMemoryKeepsAStateBetweenLeases(t *testing.T) {
	f := newFixture(t)
	f.table.API = store.Memory{}
	f.must(f.lease("shop").Release(t.Context()))
	if ids, _, err := f.table.List(t.Context(), ""); err != nil || len(ids) != 1 {
		t.Fatalf("%v, %v", ids, err)
	}
	l := f.lease("shop")
	clear(l.Records)
	f.must(l.Release(t.Context()))
	if records := f.read().All(); len(records) > 0 {
		t.Errorf("%d records are left", len(records))
	}
}
