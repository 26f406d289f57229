package promise_test

import (
	"slices"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/promise"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

func breaks(breaches []promise.Breach, name string) bool {
	return slices.ContainsFunc(breaches, func(b promise.Breach) bool { return b.Promise == name })
}

func TestAFaultExcusesALateRefusalOnlyIfItHidSomething(t *testing.T) {
	checking := &journal.Invocation{Action: journal.Update, Operation: "1"}
	polling := &journal.Invocation{Action: journal.Update, Operation: "1"}
	refusing := &journal.Invocation{Action: journal.Update, Operation: "1", Reply: &journal.Reply{Status: journal.Failed, ErrorCode: "InvalidRequest", Message: "no"}}
	failed := func(by *journal.Invocation, action string) *journal.Call {
		return &journal.Call{By: by, Action: action, Error: "Throttling"}
	}
	const read = "ssm:GetParameter"
	for name, c := range map[string]struct {
		before, after   journal.Entries
		others, excused bool
	}{
		"no fault":                    {},
		"a check failed":              {before: journal.Entries{failed(checking, read)}, excused: true},
		"a check got through at last": {before: journal.Entries{failed(checking, read), &journal.Call{By: checking, Action: read}}},
		"a poll failed":               {after: journal.Entries{failed(polling, "eks:DescribeUpdate")}},
		"the refusal's read failed":   {after: journal.Entries{failed(refusing, read)}, excused: true},
		"the refusal's log failed":    {after: journal.Entries{failed(refusing, "logs:PutLogEvents")}},
		"others changed the cluster":  {others: true, excused: true},
	} {
		hop := &journal.Change{By: checking, Kind: journal.ControlPlane}
		s := promise.Stretch{Faulted: map[*journal.Call]bool{}, OthersChanged: c.others}
		s.Entries = slices.Concat(journal.Entries{checking}, c.before, journal.Entries{hop, polling, refusing}, c.after)
		for _, call := range journal.All[*journal.Call](s.Entries) {
			s.Faulted[call] = call.Error != ""
		}
		if broken := breaks(promise.Check(s), "P8"); broken == c.excused {
			t.Errorf("%s: P8 is broken: %t", name, broken)
		}
	}
}

func TestAFaultExcusesOnlyTheDenialThatItMade(t *testing.T) {
	injected := &journal.Call{Action: "ssm:GetParameter", Error: "AccessDeniedException"}
	s := promise.Stretch{Entries: journal.Entries{injected}, Faulted: map[*journal.Call]bool{injected: true}}
	if breaches := promise.Check(s); len(breaches) > 0 {
		t.Error(breaches)
	}
	s.Entries = append(s.Entries, &journal.Call{Action: "ec2:DescribeImages", Error: "UnauthorizedOperation"})
	if !breaks(promise.Check(s), "contract") {
		t.Error("a permission that the role lacks went unnoticed")
	}
}

func TestTheGate(t *testing.T) {
	request := func(operation, properties string) *journal.Invocation {
		declared, err := template.Parse([]byte(properties))
		if err != nil {
			t.Fatal(err)
		}
		return &journal.Invocation{Operation: operation, Declared: declared}
	}
	const gate = "HealthGate: {BakeMinutes: 5}\n"
	first := request("1", gate+"Nodes: {Surge: 1}")
	redeploy := request("2", gate+"Nodes: {Surge: 1}")
	batches := request("1", gate+"Nodes: {Surge: 2}")
	ungated := request("0", "Version: '1.33'")
	alarmed := request("1", "HealthGate: {Alarms: [errors]}")
	succeeded := request("1", gate)
	succeeded.Reply = &journal.Reply{Status: journal.Success}

	minute := func(n int) time.Time { return time.Date(2026, time.June, 1, 9, n, 0, 0, time.UTC) }
	change := func(by *journal.Invocation, kind journal.Kind, to string, started, ended int) *journal.Change {
		return &journal.Change{By: by, Kind: kind, To: to, Started: minute(started), Ended: minute(ended), After: &journal.Cluster{Version: 33}}
	}
	hop := func(by *journal.Invocation) *journal.Change { return change(by, journal.ControlPlane, "1.33", 0, 10) }
	roll := func(by *journal.Invocation, at int) *journal.Change {
		return change(by, journal.Nodegroup, "1.33", at, at+1)
	}
	node := func(by *journal.Invocation, kubelet string, at int) *journal.Change {
		return change(by, journal.Instance, kubelet, at, at)
	}
	for name, c := range map[string]struct {
		entries journal.Entries
		broken  bool
	}{
		"a roll after the bake":         {entries: journal.Entries{hop(first), roll(first, 15)}},
		"a roll within the bake":        {entries: journal.Entries{hop(first), roll(first, 14)}, broken: true},
		"a redeploy within the bake":    {entries: journal.Entries{hop(first), roll(redeploy, 11)}, broken: true},
		"a hop that had no gate":        {entries: journal.Entries{hop(ungated), roll(first, 11)}},
		"an add-on is not gated":        {entries: journal.Entries{hop(first), change(first, journal.Addon, "v1", 10, 11)}},
		"two batches within the bake":   {entries: journal.Entries{node(first, "1.32", 1), node(first, "1.32", 2)}, broken: true},
		"two nodes of one batch":        {entries: journal.Entries{node(batches, "1.32", 1), node(batches, "1.32", 2)}},
		"a batch soon after a hop":      {entries: journal.Entries{hop(batches), node(batches, "1.32", 12)}, broken: true},
		"a surge node is given back":    {entries: journal.Entries{node(first, "1.32", 1), node(first, "1.33", 2)}},
		"success after the last bake":   {entries: journal.Entries{roll(first, 24), succeeded}},
		"success within the last bake":  {entries: journal.Entries{roll(first, 25), succeeded}, broken: true},
		"a hop after reading alarms":    {entries: journal.Entries{&journal.Call{By: alarmed, Action: "cloudwatch:DescribeAlarms"}, hop(alarmed)}},
		"a hop without reading of them": {entries: journal.Entries{hop(alarmed)}, broken: true},
	} {
		if breaches := promise.CheckGate(c.entries, minute(30)); breaks(breaches, "gate") != c.broken {
			t.Errorf("%s: the breaches are %v", name, breaches)
		}
	}
}
