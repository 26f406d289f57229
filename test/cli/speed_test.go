package cli_test

import "testing"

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
