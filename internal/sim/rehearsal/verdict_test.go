package rehearsal

import (
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/promise"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
)

func TestVerdict(t *testing.T) {
	const complete, rolledBack, stuck = "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "UPDATE_ROLLBACK_FAILED"
	moved := func(status string, workloads ...report.Workload) *result {
		return &result{Play: report.Play{StackStatus: status, Steps: []report.Step{{Kind: report.ControlPlane}}, Workloads: workloads}}
	}
	dead := report.Workload{Kind: "Deployment", Namespace: "shop", Name: "cart", ReadyBefore: 2, ReadyAfter: 1}
	blinked := report.Workload{Kind: "Deployment", Namespace: "shop", Name: "search", ReadyBefore: 1, ReadyAfter: 1}
	bare := report.Workload{Kind: "Pod", Namespace: "shop", Name: "debug", ReadyBefore: 1}
	breach := moved(complete)
	breach.breach = promise.Breach{Promise: "P6"}

	for name, c := range map[string]struct {
		upgrade, rollback *result
		fault             Fault
		want              report.Verdict
		says              string
	}{
		"all is well":                    {moved(complete), moved(rolledBack), "", report.Passed, "can roll back"},
		"an outage is named":             {moved(complete, blinked), moved(rolledBack), "", report.Passed, "for a time: Deployment shop/search"},
		"a bare pod was let go":          {moved(complete, bare), moved(rolledBack), "", report.Passed, "gone for good: Pod shop/debug"},
		"a green stack over lost pods":   {moved(complete, dead), moved(rolledBack), "", report.Failed, "Deployment shop/cart"},
		"the rollback loses pods":        {moved(complete), moved(rolledBack, dead), "", report.Failed, "after a rollback"},
		"the replay was not rolled back": {moved(complete), moved(complete), "", report.Failed, "UPDATE_COMPLETE"},
		"nothing changed":                {&result{Play: report.Play{StackStatus: rolledBack}}, nil, Cancel, report.Refused, "not changed"},
		"it fails on its way":            {moved(rolledBack), nil, "", report.Failed, "on its way"},
		"it fails as asked":              {moved(rolledBack, dead), nil, PodsNeverStart, report.Recovered, "shop/cart"},
		"the deploy wedges":              {moved(stuck), nil, Cancel, report.Wedged, "cannot roll back"},
		"only the replay wedges":         {moved(complete), moved(stuck), "", report.Wedged, "if any resource fails after it"},
		"a promise is broken":            {breach, moved(rolledBack), "", report.Failed, "P6 is broken"},
	} {
		if got, summary := judge(c.upgrade, c.rollback, c.fault); got != c.want || !strings.Contains(summary, c.says) {
			t.Errorf("%s: got %s, %q", name, got, summary)
		}
	}
}
