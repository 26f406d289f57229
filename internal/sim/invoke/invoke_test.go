package invoke

import (
	"context"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
)

func TestAKillStrikesAsManyInvocationsAsAskedHoweverManyCallsEachMakes(t *testing.T) {
	for _, kind := range []CrashKind{KillBefore, KillAfter} {
		r := Runner{Clock: clock.New(time.Time{}), Crashes: []*Crash{{Rule: pattern.Rule{Words: "eks:*", Times: 2}, Kind: kind}}}
		for invocation, dies := range []bool{true, true, false} {
			ctx, kill := context.WithCancel(t.Context())
			for range 3 {
				r.crash(ctx, kill, &journal.Call{Action: "eks:DescribeUpdate"}, kind)
			}
			if died := ctx.Err() != nil; died != dies {
				t.Errorf("%s, invocation %d: died = %t, want %t", kind, invocation+1, died, dies)
			}
			kill()
		}
	}
}
