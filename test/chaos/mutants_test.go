package chaos_test

// Each mutant breaks one promise in the product's source, and a scenario must catch it.
var mutants = []mutant{
	{"P1", "engine/decide.go", "case want < s.live:", "case want == s.live && want != s.previous.Version:\nreturn asked, failure.New(failure.InvalidRequest, \"it runs already\")\ncase want < s.live:",
		"rollback/running-version", "the stack is UPDATE_ROLLBACK_COMPLETE"},
	{"P2", "engine/decide.go", "err == nil && !state.Forward", "false", "downgrade/in-the-window", "P2 is broken"},
	{"P2", "aws/stack/stack.go", `!strings.Contains(status, "ROLLBACK") &&`, "", "rollback/nested", "P2 is broken"},
	{"P3", "engine/decide.go", "return asked, nil", "return asked.And(spec.Work{Refresh: true}), nil", "unasked/newer-things", "P3 is broken"},
	{"P4", "step/managedgroup.go", "run.Token(in.Record.Run.ID,", "run.Token(in.Now().String(),", "faults/crash-after-template", "P4 is broken"},
	{"P5", "roll/choose.go", "!hasReplacement && !goesFirst", "false && !hasReplacement", "selfmanaged/in-place", "P5 is broken"},
	{"P5", "aws/nodegroup/nodegroup.go", "Force: to.Force,", "Force: true,", "nodegroups/force", "P5 is broken"},
	{"P5", "plan/nodes.go", " && !g.MinimalSurge", "", "nodegroups/max-unavailable", "P5 is broken"},
	{"P6", "roll/capacity.go", "if !t.state.Suspended {", "if true {", "selfmanaged/in-place", "P6 is broken"},
	{"P6", "undo/restore.go", "slices.Concat(changed, staying)...", "slices.Concat(changed, staying)[:0]...", "selfmanaged/undo", "P6 is broken"},
	{"P6", "unavailable/restore.go", "case g.Raised():", "case false:", "nodegroups/max-unavailable", "P6 is broken"},
	{"P6", "run/state.go", "raised.To > 0", "false", "nodegroups/max-unavailable-left", "P6 is broken"},
	{"P7", "engine/delete.go", `err == nil && !found && in.StackID == ""`, "!found", "rollback/missing-things", "P7 is broken"},
	{"P8", "resolve/resolve.go", "range rolls {", "range rolls {\nif roll.To > in.Cluster.Version {\ncontinue\n}", "nodegroups/al2", "P8 is broken"},
	{"P9", "engine/report.go", `case lags != "":`, "case false:", "nodegroups/images", "P9 is broken"},
	{"P11", "gate/schedule.go", "if len(waiting) == 0 {", "if true {", "promises/window", "came outside every window"},
	{"P11", "gate/pause.go", "err != nil || state.Pause == nil", "true", "promises/pause", "came while paused"},
	{"P11", "control/control.go", "a.Run == r.ID && a.Phase == phase", "a.Run == r.ID || a.Phase == phase", "promises/approval", "came without the approval of Nodes"},
	{"P11", "upgrade/rest.go", "if !r.Record.Run.Acted() && len(r.State.Raised) == 0 {", "if true {", "promises/pause", "the removal of an empty surge waited"},
}
