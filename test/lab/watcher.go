package lab

import (
	"context"
	"testing"
	"time"
)

// Watcher judges what happens to the cluster, from outside the code under test.
// It records every write to pods, nodes, budgets, workloads and attachments, and
// replays them in etcd's order, so it misses no moment however short. The API
// server's audit log tells it who did what.
type Watcher struct {
	lab     *Lab
	user    string
	began   time.Time
	history *history
}

// Watch starts watching the cluster, and the requests of one Kubernetes user.
// Use one watcher for each roll: to a watcher that spans two, pods move twice.
func (l *Lab) Watch(t testing.TB, user string) *Watcher {
	t.Helper()
	w := &Watcher{lab: l, user: user, began: time.Now(), history: &history{client: l.system}}
	// Not the test's context, which ends before a cleanup could ask for a report.
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(func() {
		cancel()
		w.history.running.Wait()
	})
	if err := w.history.start(ctx); err != nil {
		t.Fatalf("starting to watch: %v", err)
	}
	return w
}

// Report tells what happened from [Lab.Watch] until now. Watching goes on.
func (w *Watcher) Report(t testing.TB) Report {
	t.Helper()
	report, err := w.report(context.Background())
	if err != nil {
		t.Fatalf("reading what the watcher saw: %v", err)
	}
	return report
}

// AssertClean fails the test for each of the report's [Report.Violations].
func (w *Watcher) AssertClean(t testing.TB) Report {
	t.Helper()
	report := w.Report(t)
	for _, violation := range report.Violations() {
		t.Error(violation)
	}
	return report
}

func (w *Watcher) report(ctx context.Context) (Report, error) {
	// Requests first, so that the snapshot holds the effect of each.
	requests, err := w.lab.requests(ctx, w.user, w.began)
	if err != nil {
		return Report{}, err
	}
	objects, resourceVersion, err := snapshot(ctx, w.lab.system)
	if err != nil {
		return Report{}, err
	}
	var changes []change
	err = w.lab.plane.Await(ctx, func(context.Context) (err error) {
		changes, err = w.history.upTo(objects, resourceVersion)
		return err
	})
	if err != nil {
		return Report{}, err
	}
	return replay(w.history.initial, changes, requests), nil
}
