package chaos_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

// tally counts a sweep's cases. One can miss its call, since a machine that stalls moves the
// handler's clock, and so how often a call is made.
type tally struct{ ran, missed atomic.Int32 }

// count notes how a case ended, and returns its error unless it only missed its call.
func (c *tally) count(err error) error {
	if scenario.OnlyNoTrouble(err) {
		c.missed.Add(1)
		return nil
	}
	c.ran.Add(1)
	return err
}

// enough fails unless nine cases in ten ran.
func (c *tally) enough() error {
	ran, missed := c.ran.Load(), c.missed.Load()
	if ran == 0 || ran < 9*missed {
		return fmt.Errorf("only %d of %d cases reached their call", ran, ran+missed)
	}
	return nil
}

func TestACaseThatMissesItsCallAndBreaksAPromiseFails(t *testing.T) {
	var cases tally
	if err := cases.count(scenario.ErrNoTrouble); err != nil || cases.missed.Load() != 1 {
		t.Errorf("a missed call gave %v, and %d are missed", err, cases.missed.Load())
	}
	if cases.count(errors.Join(errors.New("P4 is broken"), scenario.ErrNoTrouble)) == nil {
		t.Error("the broken promise was dropped")
	}
}

func TestASweepFailsIfTooFewCasesRan(t *testing.T) {
	for _, c := range []struct {
		ran, missed int32
		enough      bool
	}{{0, 0, false}, {0, 5, false}, {8, 1, false}, {9, 1, true}, {1, 0, true}} {
		var cases tally
		cases.ran.Store(c.ran)
		cases.missed.Store(c.missed)
		if err := cases.enough(); (err == nil) != c.enough {
			t.Errorf("%d ran and %d missed: %v", c.ran, c.missed, err)
		}
	}
}
