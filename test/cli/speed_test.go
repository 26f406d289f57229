package cli_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

func TestCleanupRestoresTheMaxUnavailableThatARollbackLeft(t *testing.T) {
	a := start(t, `
cluster: {version: 1.33, nodegroups: {web: {size: 4, version: 1.32, maxUnavailablePercentage: 30}}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.33", NodeRefresh: now, Nodes: {MaxUnavailable: 3}}
    updates: [{of: nodegroup web, takes: 35m}]
    when: [{line: nodegroup web, cancel: true}]
    expect: {stack: UPDATE_ROLLBACK_COMPLETE}
  - wait: 10m`)
	contains(t, a.run(0, "status -c shop").Stdout, "web keeps maxUnavailable 3 instead of 30%")

	a.DynamoDB.Empty()
	contains(t, a.run(0, "cleanup -c shop").Stdout, "No other temporary change is left")
	if web := a.Snapshot("shop").Nodegroups["web"]; web.MaxUnavailable != "30%" || len(web.Marks) > 0 {
		t.Errorf("web has maxUnavailable %s and %v", web.MaxUnavailable, web.Marks)
	}
}

func TestPlanSuggestsMaxUnavailableAndShowsItsRaise(t *testing.T) {
	a := start(t, "cluster: {version: 1.32, nodegroups: {web: {size: 40}}}")
	contains(t, a.run(0, "plan -c shop --version 1.33").Stdout, "Nodes.MaxUnavailable of 25% would save*[SlowRoll]")
	contains(t, a.run(0, "plan -c shop --version 1.33 --set Nodes.MaxUnavailable=25%").Stdout, "raised from 1 to 10", "10 extra")
}

func TestTheEstimateOfAManagedGroupIsWithinAFifthOfItsRoll(t *testing.T) {
	for name, c := range map[string]struct{ group, maxUnavailable string }{
		"one node":    {"size: 1", "1"},
		"no surge":    {"size: 1, updateStrategy: MINIMAL", "1"},
		"two batches": {"size: 20", "50%"},
	} {
		t.Run(name, func(t *testing.T) {
			a := start(t, fmt.Sprintf("cluster: {version: 1.33, nodegroups: {web: {version: 1.32, %s}}}\nsteps: [upgrade: {Version: '1.33'}]", c.group))
			planned := parse(t, a.run(0, "plan -c shop --version 1.33 -o json --set NodeRefresh=now --set Nodes.MaxUnavailable="+c.maxUnavailable))

			deploy, err := scenario.Parse(fmt.Appendf(nil, "steps: [upgrade: {Version: '1.33', NodeRefresh: now, Nodes: {MaxUnavailable: %s}}]", c.maxUnavailable))
			must(t, err)
			a.Clock.Speed = nil // Only simulated time counts.
			began := a.Clock.Now()
			must(t, a.Steps(deploy.Steps))
			if took := a.Clock.Now().Sub(began).Minutes(); math.Abs(float64(planned.Minutes)-took) > took/5 {
				t.Errorf("the plan says %d minutes, and the deploy took %.1f", planned.Minutes, took)
			}
		})
	}
}
