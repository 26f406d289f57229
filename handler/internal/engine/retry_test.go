package engine

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

func TestJitterSpreadsStacksAndMomentsOverTheLastQuarterOfADelay(t *testing.T) {
	began := time.Unix(1_800_000_000, 0)
	for name, nth := range map[string]func(int) time.Duration{
		"stacks":  func(i int) time.Duration { return jitter(run.Later, fmt.Sprint("stack", i), began) },
		"moments": func(i int) time.Duration { return jitter(run.Later, "stack", began.Add(seconds(i))) },
	} {
		seen := map[float64]bool{}
		for i := range 100 {
			delay := nth(i)
			if seen[delay.Seconds()] = true; nth(i) != delay {
				t.Fatalf("%s: draw %d does not repeat", name, i)
			}
		}
		if got, want := slices.Sorted(maps.Keys(seen)), []float64{15, 16, 17, 18, 19, 20}; !slices.Equal(got, want) {
			t.Errorf("%s: delays of %v seconds, want %v", name, got, want)
		}
	}
}

func TestJitterNeverAsksForLessThanASecond(t *testing.T) {
	for _, delay := range []time.Duration{0, run.AtOnce} {
		if got := jitter(delay, "stack", time.Time{}); got != time.Second {
			t.Errorf("%s became %s", delay, got)
		}
	}
}
