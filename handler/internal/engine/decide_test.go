package engine

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func TestDecisionTable(t *testing.T) {
	at := func(v minor.Version, changes ...func(*spec.Properties)) spec.Properties {
		p := spec.Properties{Identifier: spec.Identifier{Scope: spec.ScopeAll}, Version: v, OnLowerVersion: spec.Hold}
		for _, change := range changes {
			change(&p)
		}
		return p
	}
	hold := func(p *spec.Properties) { p.LowerPolicyGiven = true }
	fail := func(p *spec.Properties) { p.OnLowerVersion, p.LowerPolicyGiven = spec.Fail, true }
	refresh := func(p *spec.Properties) { p.NodeRefresh = "new" }
	timeout := func(p *spec.Properties) { p.TimeoutMinutes = 5 }
	nodes := func(p *spec.Properties) { p.Scope = spec.ScopeNodes }
	update := func(previous, desired spec.Properties) situation {
		return situation{previous: previous, desired: desired, live: 33}
	}
	create := func(p spec.Properties) situation { return situation{create: true, previous: p, desired: p, live: 33} }
	failedBefore := func(s situation) situation { s.unfinished = spec.Work{Refresh: true}; return s }

	downgrade := func(p *spec.Properties) { p.OnLowerVersion = spec.Downgrade }
	recorded := func(v minor.Version, s situation) situation {
		s.recorded = v
		return s
	}
	upgradeFailed := func(s situation) situation {
		s.unfinished = spec.Work{Upgrade: true}
		return s
	}

	const setVersion = "set Version to 1.33"
	for name, c := range map[string]struct {
		situation
		work    spec.Work
		refusal string
	}{
		"4: lowered":                          {situation: update(at(33), at(32))},
		"4: lowered under Fail":               {situation: update(at(33, fail), at(32, fail)), refusal: setVersion},
		"4: Fail is set while held":           {situation: update(at(32), at(32, fail)), refusal: setVersion},
		"4: overtaken under Fail":             {situation: update(at(32, fail), at(32, fail, timeout))},
		"4: raised, but not enough":           {situation: update(at(31, fail), at(32, fail))},
		"4: node work while held":             {situation: update(at(32), at(32, refresh)), refusal: setVersion},
		"4: nothing resumes while held":       {situation: failedBefore(update(at(32), at(32, timeout)))},
		"4: create":                           {situation: create(at(32)), refusal: setVersion},
		"4: create with an explicit Hold":     {situation: create(at(32, hold))},
		"4: lowered under Downgrade":          {situation: recorded(33, update(at(33, downgrade), at(32, downgrade))), work: spec.Work{Downgrade: true}},
		"4: lowered with no record":           {situation: update(at(33, downgrade), at(32, downgrade)), work: spec.Work{Downgrade: true}},
		"4: drift reverted under Downgrade":   {situation: recorded(32, update(at(33, downgrade), at(32, downgrade)))},
		"4: drift reverted under Fail":        {situation: recorded(32, update(at(33, fail), at(32, fail)))},
		"4: only the record is higher":        {situation: recorded(33, update(at(32, downgrade), at(32, downgrade, timeout)))},
		"5: taken back from outside":          {situation: recorded(34, update(at(34), at(34, timeout)))},
		"5: taken back, with node work":       {situation: recorded(34, update(at(34), at(34, refresh))), refusal: "deploy Version 1.33 and then 1.34"},
		"5: taken back, nothing else resumes": {situation: failedBefore(update(at(34), at(34, timeout)))},
		"5: an unfinished upgrade":            {situation: upgradeFailed(update(at(34), at(34, timeout))), work: spec.Work{Upgrade: true}},
		"5: refused without a rollback":       {situation: recorded(33, update(at(34), at(34))), work: spec.Work{Upgrade: true}},
		"5: raised":                           {situation: update(at(33), at(35)), work: spec.Work{Upgrade: true}},
		"5: create":                           {situation: create(at(34)), work: spec.Work{Upgrade: true}},
		"5: nodes alone":                      {situation: update(at(33, nodes), at(34, nodes)), refusal: "nodes never go first"},
		"6: names the running version":        {situation: update(at(32), at(33)), work: spec.Work{CatchUp: true}},
		"6: refused without a rollback":       {situation: recorded(32, update(at(33), at(33))), work: spec.Work{CatchUp: true}},
		"7: an unrelated property":            {situation: update(at(33), at(33, timeout))},
		"7: a refresh":                        {situation: update(at(33), at(33, refresh)), work: spec.Work{Refresh: true}},
		"7: a run that was not rolled back":   {situation: failedBefore(update(at(33), at(33, timeout))), work: spec.Work{Refresh: true}},
		"7: create only reports":              {situation: create(at(33, refresh))},
	} {
		c.named = spec.Changes(c.previous, c.desired)
		work, err := decide(c.situation)
		if diff := cmp.Diff(c.work, work, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: work:\n%s", name, diff)
		}
		if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got refusal %v, want %q", name, err, c.refusal)
		}
	}
}
