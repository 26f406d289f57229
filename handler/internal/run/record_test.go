package run_test

import (
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

var noon = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

func document(version string) spec.Document {
	return spec.Document{"ClusterName": "shop", "Version": version}
}

// begin starts a run to a version, on a cluster that runs 1.32.
func begin(t *testing.T, state *run.State, record *run.Record, doc spec.Document, now time.Time) *run.Run {
	t.Helper()
	properties, err := spec.Parse(doc)
	if err != nil {
		t.Fatal(err)
	}
	return state.Begin(record, run.Start{LogicalID: "Upgrade", Document: doc, Properties: properties, Live: 32, Now: now})
}

func running(t *testing.T) (*run.State, *run.Record) {
	t.Helper()
	state := run.NewState()
	record := run.NewRecord("stack")
	state.Records[spec.ScopeAll] = record
	begin(t, state, record, document("1.33"), noon).Heartbeat(noon)
	return state, record
}

var hop = plan.Step{Object: plan.Object{Kind: plan.ControlPlane, Name: "shop"}, Target: "1.33", Kubernetes: 33}

var transitions = map[string]func(*run.Record){
	"fail":      func(r *run.Record) { r.Fail(&failure.Error{Code: failure.NotStabilized, Message: "too slow"}) },
	"stop":      func(r *run.Record) { r.Stop() },
	"hand over": func(r *run.Record) { r.Run.HandOver() },
	"take over": func(r *run.Record) { r.Run.TakeOver("Next", document("1.33"), noon) },
	"succeed":   func(r *run.Record) { r.Succeed(cluster.Snapshot{}, spec.Nodes{}) },
}

func TestTransitionsOfARun(t *testing.T) {
	for path, want := range map[string]run.Status{
		"succeed":                       run.Succeeded,
		"succeed, stop":                 run.Succeeded,
		"succeed, fail":                 run.Succeeded,
		"succeed, hand over":            run.Succeeded,
		"fail":                          run.Failed,
		"fail, stop":                    run.Stopped,
		"fail, take over":               run.Failed,
		"fail, hand over":               run.Failed,
		"stop":                          run.Stopped,
		"stop, fail":                    run.Stopped,
		"stop, take over":               run.Stopped,
		"hand over":                     run.HandedOver,
		"hand over, fail":               run.HandedOver,
		"hand over, stop":               run.Stopped,
		"hand over, take over":          run.Running,
		"hand over, take over, succeed": run.Succeeded,
	} {
		_, record := running(t)
		for name := range strings.SplitSeq(path, ", ") {
			transitions[name](record)
		}
		if got := record.Run.Status; got != want {
			t.Errorf("%s: the run is %s, want %s", path, got, want)
		}
		if open := want == run.Running || want == run.HandedOver; record.Run.Open() != open {
			t.Errorf("%s: open is %t", path, !open)
		}
	}
}

func TestTheNextLinkOfAChainGetsItsOwnTime(t *testing.T) {
	_, record := running(t)
	id := record.Run.ID
	later := noon.Add(time.Hour)
	record.Run.HandOver()
	record.Run.TakeOver("Next", document("1.33"), later)
	if r := record.Run; r.ID != id || r.LogicalID != "Next" || !r.Started.Equal(later) {
		t.Errorf("%+v", r)
	}
}

func TestARunExpiresWithoutAHeartbeat(t *testing.T) {
	_, record := running(t)
	if !record.Run.Live(noon.Add(run.Expiry-time.Second)) || record.Run.Live(noon.Add(run.Expiry)) {
		t.Error("it does not expire after run.Expiry")
	}
	if (*run.Run)(nil).Live(noon) {
		t.Error("no run is live")
	}
}

func TestOnlyARunThatChangedSomethingKeepsItsTargets(t *testing.T) {
	ends := map[string]func(*testing.T, *run.State, *run.Record){
		"fails":        func(_ *testing.T, _ *run.State, r *run.Record) { transitions["fail"](r) },
		"is stopped":   func(_ *testing.T, _ *run.State, r *run.Record) { r.Stop() },
		"is abandoned": func(t *testing.T, s *run.State, r *run.Record) { begin(t, s, r, document("1.33"), noon) },
		"is imported":  func(_ *testing.T, _ *run.State, r *run.Record) { r.TransferTo("other") },
	}
	for name, c := range map[string]struct {
		act  func(*run.Operation)
		kept bool
	}{
		"was refused":         {func(*run.Operation) {}, false},
		"had a call rejected": {func(op *run.Operation) { op.Request(noon); op.Retry() }, false},
		"lost an answer":      {func(op *run.Operation) { op.Request(noon) }, true},
		"began a step":        {func(op *run.Operation) { op.Begin(noon) }, true},
	} {
		for how, end := range ends {
			state, record := running(t)
			record.Targets.Groups["web@1.33"] = &plan.ManagedTarget{Version: 33}
			c.act(record.Run.Operation("stage", hop))
			end(t, state, record)
			if kept := record.Targets.Groups["web@1.33"] != nil; kept != c.kept {
				t.Errorf("a run that %s and %s: the target is kept: %t", name, how, kept)
			}
		}
	}
}

func TestARefusedRunToAnotherVersionLeavesTheEarlierTargets(t *testing.T) {
	state, record := running(t)
	record.Targets.Groups["web@1.33"] = &plan.ManagedTarget{Version: 33, Release: "first"}
	record.Run.Operation("stage", hop).Request(noon)
	record.Stop()

	begin(t, state, record, document("1.34"), noon)
	transitions["fail"](record)
	if target := record.Targets.Groups["web@1.33"]; target == nil || target.Release != "first" || record.Targets.Version != 33 {
		t.Errorf("%+v", record.Targets)
	}
}

func TestTheNextRunBakesFromTheLastChangeThatWasNotBaked(t *testing.T) {
	changed := noon.Add(10 * time.Minute)
	redeployed := noon.Add(20 * time.Minute)
	for name, c := range map[string]struct {
		before func(*run.State, *run.Record, *run.Operation)
		want   time.Time
	}{
		"cancelled in the bake": {func(s *run.State, r *run.Record, op *run.Operation) {
			s.FinishOperation(r, op, changed)
			r.Stop()
		}, changed},
		"abandoned in the bake":           {func(s *run.State, r *run.Record, op *run.Operation) { s.FinishOperation(r, op, changed) }, changed},
		"stopped before its update ended": {func(_ *run.State, r *run.Record, _ *run.Operation) { r.Stop() }, redeployed},
		"succeeded": {func(s *run.State, r *run.Record, op *run.Operation) {
			s.FinishOperation(r, op, changed)
			transitions["succeed"](r)
		}, time.Time{}},
	} {
		state, record := running(t)
		op := record.Run.Operation("stage", hop)
		op.Request(noon)
		op.Accept("update")
		c.before(state, record, op)
		if got := begin(t, state, record, document("1.33"), redeployed).Changed; !got.Equal(c.want) {
			t.Errorf("%s: it bakes from %s, want %s", name, got, c.want)
		}
	}
}

func TestAStackBakesWhatAnInterruptedApplyChanged(t *testing.T) {
	state := run.NewState()
	state.Manual = run.NewRecord("")
	begin(t, state, state.Manual, document("1.33"), noon).NoteChange(noon)
	state.Manual.Stop()
	if got := begin(t, state, run.NewRecord("stack"), document("1.33"), noon.Add(time.Minute)).Changed; !got.Equal(noon) {
		t.Errorf("it bakes from %s", got)
	}
}

func TestTheEndOfAnUpdateThatIsNotOnRecordIsAChange(t *testing.T) {
	_, record := running(t)
	r := record.Run
	r.Await([]plan.Object{hop.Object}, noon)
	r.Await([]plan.Object{hop.Object}, noon.Add(time.Minute))
	if !r.Changed.IsZero() {
		t.Errorf("it changed at %s, while the update was running", r.Changed)
	}
	r.Await(nil, noon.Add(time.Hour))
	if !r.Changed.Equal(noon.Add(time.Hour)) {
		t.Errorf("it changed at %s", r.Changed)
	}
}

func TestPreflightIsRepeatedOnlyBeforeTheFirstChange(t *testing.T) {
	_, record := running(t)
	r := record.Run
	r.PassPreflight("")
	r.RepeatPreflight()
	if r.Checked {
		t.Error("it is not repeated before a change")
	}
	r.PassPreflight("")
	r.Operation("stage", hop).Request(noon)
	r.RepeatPreflight()
	if !r.Checked {
		t.Error("it is repeated after a change")
	}
}
