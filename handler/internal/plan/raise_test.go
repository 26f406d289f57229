package plan_test

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func TestHowManyNodesOfAManagedGroupGoAtATime(t *testing.T) {
	const raisedFromTwo = "format=1 before=2 raised=10 asked=0"
	for name, c := range map[string]struct {
		nodes, own, tag string
		size            int
		minimal         bool
		batch, extra    int
		change          string
	}{
		"by default":           {nodes: `{}`, own: "1", size: 40, batch: 1, extra: 6},
		"a number":             {nodes: `{"MaxUnavailable": 3}`, own: "1", size: 40, batch: 3, extra: 6, change: "from 1 to 3"},
		"rounded down":         {nodes: `{"MaxUnavailable": "25%"}`, own: "5%", size: 43, batch: 10, extra: 10, change: "from 5% to 10"},
		"too few to round to":  {nodes: `{"MaxUnavailable": "25%"}`, own: "1", size: 7, batch: 1, extra: 6},
		"above the size":       {nodes: `{"MaxUnavailable": 50}`, own: "1", size: 4, batch: 4, extra: 6, change: "from 1 to 4"},
		"above EKS's quota":    {nodes: `{"MaxUnavailable": "50%"}`, own: "1", size: 400, batch: 100, extra: 100, change: "from 1 to 100"},
		"never lowered":        {nodes: `{"MaxUnavailable": 3}`, own: "20%", size: 40, batch: 8, extra: 8},
		"never under MINIMAL":  {nodes: `{"MaxUnavailable": 3}`, own: "1", size: 40, minimal: true, batch: 1},
		"an empty group":       {nodes: `{"MaxUnavailable": 3}`, own: "1", batch: 1},
		"the group's own wins": {nodes: `{"MaxUnavailable": 9, "Groups": [{"Name": "web", "MaxUnavailable": 1}]}`, own: "1", size: 40, batch: 1, extra: 6},
		"an entry without one": {nodes: `{"MaxUnavailable": 9, "Groups": [{"Name": "web"}]}`, own: "1", size: 40, batch: 9, extra: 9, change: "from 1 to 9"},
		"a raise was left":     {nodes: `{"MaxUnavailable": 3}`, own: "10", tag: raisedFromTwo, size: 40, batch: 3, extra: 6, change: "from 2 to 3"},
		"and is not asked for": {nodes: `{}`, own: "10", tag: raisedFromTwo, size: 40, batch: 2, extra: 6},
		"someone else's value": {nodes: `{"MaxUnavailable": 3}`, own: "7", tag: raisedFromTwo, size: 40, batch: 7, extra: 7},
	} {
		web := group("web", 32)
		web.Size = c.size
		web.Subnets = []string{"a", "b", "c"}
		web.Unavailable = cluster.ParseUnavailable(c.own)
		web.MaxUnavailable = web.Unavailable.Of(c.size)
		web.RaiseTag = c.tag
		web.MinimalSurge = c.minimal
		p := plan.Build(plan.Input{
			Snapshot:   cluster.Snapshot{Cluster: cluster.ControlPlane{Version: 33}, Groups: []cluster.ManagedGroup{web}},
			Properties: properties(t, `{"Version": "1.33", "Nodes": `+c.nodes+`}`),
			Work:       spec.Work{CatchUp: true},
			Targets:    plan.Targets{Groups: map[string]*plan.ManagedTarget{"web@1.33": {Version: 33, Release: "r"}}},
		})
		var change, want string
		for _, temporary := range p.TemporaryChanges() {
			change += temporary.Description
		}
		if c.change != "" {
			want = "its maxUnavailable is raised " + c.change
		}
		if step := p.Steps()[0]; step.Batch != c.batch || step.Extra != c.extra || step.Raises != (want != "") || change != want {
			t.Errorf("%s: %d at a time with %d extra, and the change %q", name, step.Batch, step.Extra, change)
		}
	}
}
