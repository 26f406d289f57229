package scenarios_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/invoke"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/promise"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
)

// fleet is clusters on 1.32, each with a stack of the shipped example. The last one is the canary.
type fleet struct {
	*world.World
	t     *testing.T
	names []string
	body  template.Map
}

func newFleet(t *testing.T, size int) *fleet {
	t.Parallel()
	w, err := world.New(world.Config{Handler: built.Program(t, "cmd/registry-type"), Pages: 100})
	must(t, err)
	t.Cleanup(w.Close)
	f := &fleet{World: w, t: t}
	f.body, err = world.Shipped("examples/fleet-member.yaml")
	must(t, err)
	f.body.Map("Resources").Map("Upgrade").Map("Properties").Map("HealthGate")["BakeMinutes"] = template.Text("0")
	w.Alarms["errors"] = "OK"
	for i := range size {
		f.names = append(f.names, fmt.Sprintf("c%02d", i))
		_, err := w.EKS.CreateCluster(eks.ClusterSpec{Name: f.names[i], Version: 32})
		must(t, err)
	}
	f.expect(f.deploy("1.32", f.names...), map[string]int{"CREATE_COMPLETE": size})
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// deploy updates the stacks at once, and returns what happened.
func (f *fleet) deploy(version string, names ...string) journal.Entries {
	from := len(f.Journal.Entries)
	must(f.t, f.Run(func(p *clock.Process) error {
		var deploys []*clock.Process
		for _, name := range names {
			deploys = append(deploys, f.Clock.Go(func(p *clock.Process) {
				if _, err := f.Stacks.Deploy(p, name, cloudformation.Input{Template: f.body, Parameters: map[string]string{
					"ClusterName": name, "KubernetesVersion": version, "Canary": f.names[len(f.names)-1], "AlarmName": "errors",
				}}); err != nil {
					f.t.Error(err)
				}
			}))
		}
		p.Until(func() bool { return !slices.ContainsFunc(deploys, func(d *clock.Process) bool { return !d.Done() }) })
		return nil
	}))
	return f.Journal.Entries[from:]
}

func (f *fleet) expect(seen journal.Entries, statuses map[string]int) {
	f.t.Helper()
	for status, want := range statuses {
		if got := seen.Count(pattern.Words("stack " + status)); got != want {
			f.t.Errorf("%d stacks are %s, not %d", got, status, want)
		}
	}
	if most := seen.AtOnce("control-plane"); most > 3 {
		f.t.Errorf("%d clusters were upgraded at once", most)
	}
	for _, breach := range promise.Check(promise.Stretch{Entries: seen}) {
		f.t.Error(breach)
	}
}

func (f *fleet) hops(nth, times int, takes time.Duration, code string) {
	f.EKS.Inject(&eks.Mishap{Rule: pattern.Rule{Words: "control-plane", Nth: nth, Times: times}, Takes: takes, Code: code})
}

func order(seen journal.Entries) (clusters []string) {
	for _, c := range journal.All[*journal.Change](seen) {
		clusters = append(clusters, c.By.Declared.Text("ClusterName"))
	}
	return clusters
}

func TestFiftyStacksNeverExceedTheirLimitAndAllFinishThoughHoldersAreKilled(t *testing.T) {
	long.Only(t)
	f := newFleet(t, 50)
	f.hops(0, 0, 90*time.Second, "")
	f.Runner.Crashes = []*invoke.Crash{
		{Rule: pattern.Rule{Words: "eks:UpdateClusterVersion", Nth: 3, Times: 4}, Kind: invoke.KillAfter},
		{Rule: pattern.Rule{Words: "eks:UpdateClusterVersion", Nth: 20, Times: 3}, Kind: invoke.KillBefore},
		{Rule: pattern.Rule{Words: "eks:DescribeUpdate", Nth: 90, Times: 6}, Kind: invoke.KillAfter},
	}
	seen := f.deploy("1.33", f.names...)
	f.expect(seen, map[string]int{"UPDATE_COMPLETE": 50})
	clusters := order(seen)
	if len(clusters) != 50 || clusters[0] != "c49" || seen.AtOnce("control-plane") != 3 {
		t.Errorf("at most %d at once, in the order %v", seen.AtOnce("control-plane"), clusters)
	}
	for _, crash := range f.Runner.Crashes {
		if crash.Hits != crash.Times {
			t.Errorf("%+v", crash)
		}
	}
}

func TestAFailingCanaryLeavesTheOtherFortyNineUntouched(t *testing.T) {
	f := newFleet(t, 50)
	f.hops(1, 1, time.Minute, "Unknown")
	f.hops(0, 0, 30*time.Second, "")
	seen := f.deploy("1.33", f.names...)
	f.expect(seen, map[string]int{"UPDATE_ROLLBACK_COMPLETE": 50})
	if clusters := order(seen); !slices.Equal(clusters, []string{"c49"}) || seen.Count("log *failed*eks-upgrade resume --fleet production*") != 49 {
		t.Errorf("%v were touched, and %d were told of the halt", clusters, seen.Count("log *failed*eks-upgrade resume --fleet production*"))
	}
	// The halt has survived the rollbacks, and the canary's success lifts it.
	f.expect(f.deploy("1.33", "c00"), map[string]int{"UPDATE_ROLLBACK_COMPLETE": 1})
	f.expect(f.deploy("1.33", f.names...), map[string]int{"UPDATE_COMPLETE": 50})
}

func TestSlotsGoInOrderOfArrivalAndADeadHoldersIsKeptUntilEKSIsDone(t *testing.T) {
	f := newFleet(t, 8)
	f.expect(f.deploy("1.33", "c07"), map[string]int{"UPDATE_COMPLETE": 1})
	f.hops(1, 3, 40*time.Minute, "")
	f.hops(0, 0, time.Minute, "")
	f.Journal.Watch(func(e journal.Entry) {
		if c, ok := e.(*journal.Change); ok && len(f.Runner.Crashes) < 3 {
			dead := pattern.Words("cloudformation:DescribeStacks " + c.By.Declared.Text("ClusterName"))
			f.Runner.Crashes = append(f.Runner.Crashes, &invoke.Crash{Rule: pattern.Rule{Words: dead}, Kind: invoke.KillBefore})
		}
	})
	seen := f.deploy("1.33", f.names[:7]...)
	f.expect(seen, map[string]int{"UPDATE_COMPLETE": 4})
	var queued []string
	for _, line := range journal.All[journal.Log](seen) {
		if _, rest, _ := strings.Cut(line.Message, `"ClusterName":"`); strings.Contains(rest, "slot") && !slices.Contains(queued, rest[:3]) {
			queued = append(queued, rest[:3])
		}
	}
	if clusters := order(seen); len(queued) != 4 || clusters[6] != queued[3] {
		t.Errorf("they queued as %v, and went as %v", queued, clusters)
	}
}

func TestAHaltIsLiftedByHandAndNeverHoldsUpWhatChangesNothing(t *testing.T) {
	f := newFleet(t, 3)
	f.hops(2, 1, time.Minute, "Unknown")
	f.expect(f.deploy("1.33", "c02", "c01"), map[string]int{"UPDATE_COMPLETE": 1, "UPDATE_ROLLBACK_COMPLETE": 1})
	if seen := f.deploy("v1.32", "c00"); seen.Count("invoke Upgrade UPDATE") != 1 || seen.Count("stack UPDATE_COMPLETE") != 1 {
		t.Errorf("an update that changes nothing took %d invocations", seen.Count("invoke Upgrade UPDATE"))
	}
	cli := built.NewCLI(t, f.World)
	if out := cli.Run(0, "status", "--fleet", "production").Stdout; !strings.Contains(out, "cluster c01") || strings.Count(out, "\nc0") != 3 {
		t.Errorf("status says:\n%s", out)
	}
	cli.Run(0, "resume", "--fleet", "production")
	f.expect(f.deploy("1.33", "c00"), map[string]int{"UPDATE_COMPLETE": 1})
}

func TestACanaryThatIsAheadHoldsUpNobody(t *testing.T) {
	f := newFleet(t, 2)
	f.hops(0, 0, time.Minute, "")
	f.expect(f.deploy("1.34", "c01"), map[string]int{"UPDATE_COMPLETE": 1})
	f.expect(f.deploy("1.33", "c00"), map[string]int{"UPDATE_COMPLETE": 1})
}
