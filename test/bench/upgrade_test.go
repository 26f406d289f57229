package bench_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/unsure"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

const (
	hops, groups, groupSize, lanes = 3, 6, 16, 3

	cluster = `
cluster:
  version: 1.31
  addons: {vpc-cni: {}, kube-proxy: {}, coredns: {}, aws-ebs-csi-driver: {}, metrics-server: {}, adot: {}}
  nodegroups: {a: {size: 16}, b: {size: 16}, c: {size: 16}, d: {size: 16}, e: {size: 16}, f: {size: 16}}
steps: [upgrade: {Version: "1.31"}]`
)

// durations draws how long each update takes, and makes the simulator keep to that.
func durations(w *world.World, seed uint64) {
	dice := rand.New(rand.NewPCG(seed, 0))
	between := func(low, high time.Duration) time.Duration { return low + time.Duration(dice.Int64N(int64(high-low))) }
	next := func(of pattern.Words, takes time.Duration) {
		w.EKS.Inject(&eks.Mishap{Rule: pattern.Rule{Words: of, Times: 1}, Takes: takes})
	}
	for range hops * groups {
		next("control-plane", between(8*time.Minute, 12*time.Minute))
		next("addon", between(30*time.Second, 90*time.Second))
		var nodes time.Duration
		for range groupSize {
			nodes += between(3*time.Minute, 5*time.Minute)
		}
		next("nodegroup", nodes)
	}
}

// criticalPath is the least time in which the same updates could have run, under the same limits: hops
// one after another, network add-ons before the others, and groups in their best order on three lanes.
// It goes by the journal alone.
func criticalPath(changes []*journal.Change) (total time.Duration) {
	layer := func(c *journal.Change) string {
		return fmt.Sprint(c.Kind, c.Name == "vpc-cni" || c.Name == "kube-proxy")
	}
	for len(changes) > 0 {
		end := slices.IndexFunc(changes, func(c *journal.Change) bool { return layer(c) != layer(changes[0]) })
		if end < 0 {
			end = len(changes)
		}
		chains := map[string]time.Duration{}
		for _, c := range changes[:end] {
			chains[c.Name] += c.Ended.Sub(c.Started)
		}
		var jobs []time.Duration
		for _, d := range chains {
			jobs = append(jobs, d)
		}
		if changes[0].Kind == journal.Nodegroup {
			total += makespan(jobs, [lanes]time.Duration{})
		} else {
			total += slices.Max(jobs)
		}
		changes = changes[end:]
	}
	return total
}

func makespan(jobs []time.Duration, load [lanes]time.Duration) time.Duration {
	if len(jobs) == 0 {
		return slices.Max(load[:])
	}
	var ends []time.Duration
	for lane := range load {
		next := load
		next[lane] += jobs[0]
		ends = append(ends, makespan(jobs[1:], next))
	}
	return slices.Min(ends)
}

// runbook is a model: one thing at a time with no pause between, and every group rolled at every hop.
func runbook(changes []*journal.Change) (total time.Duration) {
	var rolls []time.Duration
	for _, c := range changes {
		if c.Kind == journal.Nodegroup {
			rolls = append(rolls, c.Ended.Sub(c.Started))
		} else {
			total += c.Ended.Sub(c.Started)
		}
	}
	for i := range hops * groups {
		total += rolls[i%len(rolls)]
	}
	return total
}

// All times here are simulated. Each figure is the worst of five seeds, unless it says best.
func BenchmarkWholeUpgrade(b *testing.B) {
	for _, lagging := range []bool{false, true} {
		b.Run(fmt.Sprint("EKS-refuses-lagging-groups=", lagging), func(b *testing.B) {
			var minutes, overCritical, overRunbook, replaced []float64
			for seed := range uint64(5) {
				p := start(b, cluster, unsure.Settings{unsure.LaggingNodesBlock: lagging})
				durations(p.World, seed)
				began := p.Clock.Now()
				seen := play(b, p, `{upgrade: {Version: "1.34", Nodes: {MaxParallelGroups: 3}}, expect: {status: Complete}}`)
				took, changes := p.Clock.Now().Sub(began), journal.All[*journal.Change](seen)
				minutes, replaced = append(minutes, took.Minutes()), append(replaced, float64(seen.Count("nodegroup")*groupSize))
				overCritical, overRunbook = append(overCritical, float64(took)/float64(criticalPath(changes))), append(overRunbook, float64(runbook(changes))/float64(took))
			}
			b.ReportMetric(slices.Max(minutes), "simulated-minutes")
			b.ReportMetric(slices.Max(overCritical), "x-critical-path")
			b.ReportMetric(slices.Min(overCritical), "best-x-critical-path")
			b.ReportMetric(slices.Min(overRunbook), "x-faster-than-runbook")
			b.ReportMetric(slices.Max(replaced), "nodes-replaced")
			b.ReportMetric(hops*groups*groupSize, "runbook-nodes-replaced")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func start(b *testing.B, source string, settings unsure.Settings) *scenario.Player {
	s, err := scenario.Parse([]byte(source))
	must(b, err)
	// Pages are as long as AWS's own.
	p, err := s.Start(scenario.Options{Config: world.Config{Handler: built.Program(b, "cmd/registry-type"), Unsure: settings, Pages: 100}})
	must(b, err)
	b.Cleanup(p.Close)
	must(b, p.Steps(s.Steps))
	return p
}

func play(b *testing.B, p *scenario.Player, source string) journal.Entries {
	step, err := scenario.ParseStep(source)
	must(b, err)
	from := len(p.Journal.Entries)
	must(b, p.Step(step))
	return p.Journal.Entries[from:]
}
