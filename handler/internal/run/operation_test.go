package run_test

import (
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

func TestPhasesOfAnOperation(t *testing.T) {
	steps := map[string]func(*run.Operation){
		"begin":   func(op *run.Operation) { op.Begin(noon) },
		"request": func(op *run.Operation) { op.Request(noon) },
		"accept":  func(op *run.Operation) { op.Accept("update") },
		"retry":   (*run.Operation).Retry,
		"end":     func(op *run.Operation) { new(run.Run).FailOperation(op, noon) },
	}
	for path, want := range map[string]run.Phase{
		"request":                            run.Requested,
		"request, retry":                     run.Pending,
		"request, accept":                    run.Updating,
		"request, accept, retry":             run.Pending,
		"request, accept, end":               run.Ended,
		"begin":                              run.InProgress,
		"begin, end":                         run.Ended,
		"begin, end, begin":                  run.InProgress,
		"begin, request":                     run.Requested,
		"begin, request, retry":              run.InProgress,
		"begin, request, accept":             run.Updating,
		"begin, request, accept, end, begin": run.Ended,
	} {
		op := &run.Operation{}
		for name := range strings.SplitSeq(path, ", ") {
			steps[name](op)
		}
		if got := op.Phase(); got != want {
			t.Errorf("%s: the phase is %s, want %s", path, got, want)
		}
	}
}

func TestAStepIsFoundByItsKeyAndNotByItsText(t *testing.T) {
	r := &run.Run{}
	op := r.Operation("stage", hop)
	reworded := hop
	reworded.To = "the next minor"
	other := hop
	other.Target = "1.34"
	if r.Operation("stage", reworded) != op || r.Find(other) != nil {
		t.Errorf("%+v", r.Operations)
	}
}

func TestATokenChangesOnlyWithTheAttempt(t *testing.T) {
	r := &run.Run{ID: "RUN"}
	op := r.Operation("stage", hop)
	first := r.RequestToken(op)
	op.Request(noon)
	if r.RequestToken(op) != first {
		t.Error("a repeated call has another token")
	}
	op.Retry()
	if r.RequestToken(op) == first {
		t.Error("a new attempt has the same token")
	}
	if run.Token("a", "bc") == run.Token("ab", "c") {
		t.Error("the parts run together")
	}
}

func TestOnlyUnexplainedConflictsInARowAddUp(t *testing.T) {
	op := &run.Operation{}
	for _, c := range []struct {
		minute    int
		explained bool
		want      int
	}{{0, false, 0}, {4, false, 4}, {8, false, 8}, {9, true, 0}, {12, false, 3}, {18, false, 0}} {
		if got := op.Conflict(noon.Add(time.Duration(c.minute)*time.Minute), c.explained); int(got.Minutes()) != c.want {
			t.Errorf("at minute %d it has lasted %s, want %d minutes", c.minute, got, c.want)
		}
	}
}

func TestWaitsEndWithTheEarliest(t *testing.T) {
	waits := run.Waits{run.NewWait(run.ForUpdate, run.Later, "a"), run.NewWait(run.ForNodes, run.Soon, "%s", "100%")}
	if waits.After() != run.Soon || waits.String() != "a; 100%" || waits.Only(run.ForUpdate) || !waits[:1].Only(run.ForUpdate) {
		t.Errorf("after %s: %s", waits.After(), waits)
	}
}
