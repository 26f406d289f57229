package gate

import (
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

func TestARunEndsAMinuteAfterItsLastHop(t *testing.T) {
	for _, tt := range []struct {
		name  string
		stage plan.Stage
		// then happens 20 seconds after the hop has ended.
		then func(*fixture)
		want time.Duration
	}{
		{"the hop is the last change", final, func(*fixture) {}, 40 * time.Second},
		{"the minute is over", final, func(f *fixture) { f.clock.Advance(40 * time.Second) }, 0},
		{"more steps follow", gated, func(*fixture) {}, 0},
		{"EKS has since updated an add-on", final, func(f *fixture) { f.finish(addonStep) }, 0},
		{"the request is out of time", final, func(f *fixture) { f.outOfTime = true }, 0},
		{"the hop's answer was lost, so its end is noted twice", final, func(f *fixture) {
			f.run.Await([]plan.Object{hop.Object}, f.clock.Now())
			f.run.Await(nil, f.clock.Now())
		}, 40 * time.Second},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture()
			f.finish(hop)
			f.clock.Advance(20 * time.Second)
			tt.then(f)
			wait, err := f.invoke(t, tt.stage)
			fake.Must(t, err)
			if wait.After != tt.want {
				t.Errorf("waits for %+v, want %s", wait, tt.want)
			}
		})
	}
}
