package cli_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

type step struct {
	Stage                int
	Kind, Name, From, To string
}

type plan struct {
	Findings                               []struct{ Severity, Code string }
	Steps                                  []step
	NodesReplaced, PeakExtraNodes, Minutes int
	BakeMinutes                            int
}

func parse(t *testing.T, r built.Result) (p plan) {
	t.Helper()
	must(t, json.NewDecoder(strings.NewReader(r.Stdout)).Decode(&p))
	return p
}

func started(t *testing.T, r built.Result) (steps []step) {
	t.Helper()
	for line := range strings.Lines(r.Stdout) {
		var e struct {
			Event string
			Step  step
		}
		if must(t, json.Unmarshal([]byte(line), &e)); e.Event == "started" {
			steps = append(steps, e.Step)
		}
	}
	return steps
}

func names(steps []step) string {
	var all []string
	for _, s := range steps {
		all = append(all, s.Name)
	}
	return strings.Join(all, " ")
}

// diff compares the steps taken with the plan's, in order. Only different add-ons of one stage may
// swap places: EKS refuses updates for a while after a hop, and that can end between two calls.
func (p plan) diff(taken []step) string {
	planned, taken := slices.Clone(p.Steps), slices.Clone(taken)
	byName := func(a, b step) int { return strings.Compare(a.Name, b.Name) }
	for from, to := 0, 1; to <= min(len(planned), len(taken)); to++ {
		if to < len(planned) && planned[to].Stage == planned[from].Stage {
			continue
		}
		if planned[from].Kind == "add-on" {
			slices.SortStableFunc(planned[from:to], byName)
			slices.SortStableFunc(taken[from:to], byName)
		}
		from = to
	}
	return cmp.Diff(planned, taken, cmpopts.IgnoreFields(step{}, "Stage"))
}
