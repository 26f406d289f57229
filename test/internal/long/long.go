// Package long gives a suite the -long flag, which `make test-long` sets.
package long

import (
	"flag"
	"testing"
)

var set = flag.Bool("long", false, "run every test and every case, not a sample")

// Wanted says whether every case is to run.
func Wanted() bool { return *set }

// Only skips a test unless -long is set.
func Only(t *testing.T) {
	t.Helper()
	if !Wanted() {
		t.Skip("`make test-long` runs it")
	}
}
