package gate

import (
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store/storetest"
)

var (
	hop         = plan.Step{Object: plan.Object{Kind: plan.ControlPlane, Name: fake.Cluster}, Target: "1.33"}
	addonStep   = plan.Step{Object: plan.Object{Kind: plan.Addon, Name: "coredns"}, Target: "v1.12.1-eksbuild.2"}
	managedRoll = plan.Step{Object: plan.Object{Kind: plan.ManagedGroup, Name: "web"}, Target: "1.33"}

	gated   = plan.Stage{Name: "control plane to 1.33", Gated: true, Steps: []plan.Step{hop}}
	ungated = plan.Stage{Name: "add-ons", Steps: []plan.Step{addonStep}}
	final   = plan.FinalStage()
)

// fixture is one run, and what its gates look at.
type fixture struct {
	aws        *fake.AWS
	clock      *fake.Clock
	dynamoDB   *storetest.DynamoDB
	properties spec.Properties
	run        *run.Run
	outOfTime  bool
}

func newFixture() *fixture {
	clock := fake.NewClock()
	return &fixture{
		aws:        fake.NewAWS(),
		clock:      clock,
		dynamoDB:   storetest.New(),
		properties: spec.Properties{Identifier: spec.Identifier{ClusterName: fake.Cluster, Scope: spec.ScopeAll}, Version: 33},
		run:        &run.Run{Status: run.Running, Started: clock.Now(), Checked: true},
	}
}

func (f *fixture) config() Config {
	return Config{
		Properties: f.properties,
		AWS:        f.aws.Clients(),
		Table:      store.Table{API: f.dynamoDB, Now: f.clock.Now},
		OutOfTime:  func() bool { return f.outOfTime },
		Now:        f.clock.Now,
		Log:        fake.Log(),
	}
}

// invoke asks the gates as one invocation does, and returns the first wait.
func (f *fixture) invoke(t *testing.T, stage plan.Stage) (run.Wait, error) {
	gates := All(f.config())
	for _, g := range gates {
		if wait, err := g.Poll(t.Context(), f.run); wait != nil || err != nil {
			return orZero(wait), err
		}
	}
	f.run.EnterStage(stage.Name, f.clock.Now())
	for _, g := range gates {
		if wait, err := g.Check(t.Context(), f.run, stage); wait != nil || err != nil {
			return orZero(wait), err
		}
	}
	return run.Wait{}, nil
}

func orZero(wait *run.Wait) run.Wait {
	if wait == nil {
		return run.Wait{}
	}
	return *wait
}

// expect fails the test unless an invocation waits for that reason, or with none passes.
func (f *fixture) expect(t *testing.T, stage plan.Stage, reason run.Reason) {
	t.Helper()
	if wait, err := f.invoke(t, stage); err != nil || wait.Reason != reason {
		t.Fatalf("cluster %s waits for %+v with error %v, want reason %q", f.properties.ClusterName, wait, err, reason)
	}
}

// start gives the run an update that EKS is working on.
func (f *fixture) start(step plan.Step) *run.Operation {
	op := f.run.Operation("some stage", step)
	op.Request(f.clock.Now())
	op.Accept("update-1")
	return op
}

// finish gives the run an update that has just succeeded.
func (f *fixture) finish(step plan.Step) {
	run.NewState().FinishOperation(&run.Record{Run: f.run}, f.start(step), f.clock.Now())
}

func TestWithoutSettingsEveryGateIsOpenAndMakesNoCall(t *testing.T) {
	for _, stage := range []plan.Stage{gated, ungated, final} {
		f := newFixture()
		f.dynamoDB.Err = fake.ErrDenied
		f.aws.Fail("DescribeAlarms", fake.ErrDenied)
		f.finish(addonStep)
		f.expect(t, stage, "")
		if len(f.run.Notes) > 0 {
			t.Errorf("%s: notes %q", stage.Name, f.run.Notes)
		}
	}
}

func TestWithoutABakeAClockThatIsSetBackClosesNoGate(t *testing.T) {
	f := newFixture()
	f.finish(addonStep)
	f.clock.Advance(-time.Minute)
	f.expect(t, gated, "")
}
