package chaos_test

// Each mutant breaks one promise in the product's source, and a scenario must catch it.
var mutants = []mutant{
	{"P1", "engine/decide.go", "case want < s.live:", "case want == s.live && want != s.previous.Version:\nreturn named, failure(InvalidRequest, \"it runs already\")\ncase want < s.live:",
		"rollback/running-version", "the stack is UPDATE_ROLLBACK_COMPLETE"},
	{"P2", "engine/decide.go", "err == nil && !state.Forward", "false", "downgrade/in-the-window", "P2 is broken"},
	{"P2", "aws/stack/stack.go", `!strings.Contains(status, "ROLLBACK") &&`, "", "rollback/nested", "P2 is broken"},
	{"P3", "engine/decide.go", "return named.And(s.unfinished), nil", "return named.And(spec.Work{Refresh: true}), nil", "unasked/newer-things", "P3 is broken"},
	{"P4", "engine/start.go", "digest(s.run.ID, g.Template.ID,", "digest(s.Now().String(), g.Template.ID,", "faults/crash-after-template", "P4 is broken"},
	{"P5", "aws/asg/victims.go", "(i.Weight > spare || !r.proven())", "false", "selfmanaged/in-place", "P5 is broken"},
	{"P5", "aws/nodegroup/nodegroup.go", "Force: force,", "Force: true,", "nodegroups/force", "P5 is broken"},
	{"P6", "aws/asg/undo.go", "if !a.ledger.Suspended {", "if true {", "selfmanaged/in-place", "P6 is broken"},
	{"P6", "engine/tidy.go", "kube.Restore, nodes...", "kube.Restore, nodes[:0]...", "selfmanaged/undo", "P6 is broken"},
	{"P7", "engine/delete.go", `err == nil && !found && in.StackID == ""`, "!found", "rollback/missing-things", "P7 is broken"},
	{"P8", "engine/images.go", "range plan.Rolls(in) {", "range plan.Rolls(in) {\nif roll.To > in.Cluster.Version {\ncontinue\n}", "nodegroups/al2", "P8 is broken"},
	{"P9", "engine/report.go", `case lags != "":`, "case false:", "nodegroups/images", "P9 is broken"},
}
