// Package fake stands in for AWS and Kubernetes in the tests of the packages that make up a run.
// It keeps what a test puts in, records the calls, and fails those that the test names. Nothing in it
// changes by itself: that is the simulator's part.
package fake

import (
	"log/slog"
	"testing"
	"time"
)

// Cluster is the name of the cluster.
const Cluster = "prod"

// Clock moves only when it is told to.
type Clock struct{ now time.Time }

// NewClock starts at a fixed time.
func NewClock() *Clock { return &Clock{now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)} }

// Now is the time.
func (c *Clock) Now() time.Time { return c.now }

// Advance moves the time forward.
func (c *Clock) Advance(d time.Duration) { c.now = c.now.Add(d) }

// Log discards everything.
func Log() *slog.Logger { return slog.New(slog.DiscardHandler) }

// Must ends the test after an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
