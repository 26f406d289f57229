package engine

import (
	"log/slog"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store/storetest"
)

// test/cli has the cleanups that go on to undo something.
func TestCleanupWritesNothingWhileAnApplyMayBeWorking(t *testing.T) {
	now := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	db := storetest.New()
	cfg := Config{Now: func() time.Time { return now }, Log: slog.New(slog.DiscardHandler)}
	cfg.Table = store.Table{API: db, Name: "eks-upgrade", Now: cfg.Now}
	state := run.NewState()
	state.Manual = run.NewRecord("")
	state.Manual.Run = &run.Run{Status: run.Running}

	c := Cleanup{Properties: spec.Document{"ClusterName": "shop"}}
	for i, step := range []struct {
		applyIsInvoked bool
		wantConflict   bool
	}{
		{applyIsInvoked: true}, // Before the cleanup began, so it may have been killed since.
		{},
		{applyIsInvoked: true, wantConflict: true},
	} {
		if step.applyIsInvoked {
			state.Manual.Run.Heartbeat(now)
			if err := store.Put(t.Context(), cfg.Table, "cluster#shop", time.Hour, state); err != nil {
				t.Fatal(err)
			}
		}
		now = now.Add(time.Minute)
		writes := db.Writes
		progress, err := c.Step(t.Context(), cfg)
		waits := progress.Again != nil
		if Conflict(err) != step.wantConflict || waits == step.wantConflict || db.Writes != writes {
			t.Fatalf("step %d gives %+v and %v, after %d writes", i, progress, err, db.Writes-writes)
		}
	}
}
