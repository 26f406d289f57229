package bench_test

import (
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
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

	seeds = 5

	cluster = `
cluster:
  version: 1.31
  addons: {vpc-cni: {}, kube-proxy: {}, coredns: {}, aws-ebs-csi-driver: {}, metrics-server: {}, adot: {}}
  nodegroups: {a: {size: 16}, b: {size: 16}, c: {size: 16}, d: {size: 16}, e: {size: 16}, f: {size: 16}}
steps: [upgrade: {Version: "1.31"}]`
)

// durations draws how long each hop, add-on and drain takes, and makes the simulator keep to that.
// Each group has its own dice, so that its nodes take the same times however many are drained at once.
func durations(w *world.World, seed uint64) {
	dice := map[string]*rand.Rand{}
	between := func(of string, low, high time.Duration) time.Duration {
		if dice[of] == nil {
			dice[of] = rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(of)))))
		}
		return low + time.Duration(dice[of].Int64N(int64(high-low)))
	}
	next := func(of string, low, high time.Duration) {
		w.EKS.Inject(&eks.Mishap{Rule: pattern.Rule{Words: pattern.Words(of), Times: 1}, Takes: between(of, low, high)})
	}
	for range hops * groups {
		next("control-plane", 8*time.Minute, 12*time.Minute)
		next("addon", 30*time.Second, 90*time.Second)
	}
	// With EKS's wait of 60 s and the 65 s until the replacement joins, a node takes 3 to 5 minutes.
	w.EKS.DrainTime = func(n autoscaling.Node) time.Duration {
		return between(n.Nodegroup, 55*time.Second, 175*time.Second)
	}
}

func took(c *journal.Change) time.Duration { return c.Ended.Sub(c.Started) }

// criticalPath is the least time in which the same updates could have run, under the same limits: hops
// one after another, network add-ons before the others, and groups in their best order on three lanes.
// It goes by the journal alone.
func criticalPath(changes []*journal.Change) (total time.Duration) {
	layer := func(c *journal.Change) string {
		if c.Kind == journal.Nodegroup || c.Kind == journal.NodegroupConfig {
			return "nodes"
		}
		return fmt.Sprint(c.Kind, c.Name == "vpc-cni" || c.Name == "kube-proxy")
	}
	for len(changes) > 0 {
		end := slices.IndexFunc(changes, func(c *journal.Change) bool { return layer(c) != layer(changes[0]) })
		if end < 0 {
			end = len(changes)
		}
		if layer(changes[0]) == "nodes" {
			total += rollsPath(changes[:end])
		} else {
			total += slices.Max(timesByName(changes[:end], changes[0].Kind))
		}
		changes = changes[end:]
	}
	return total
}

// rollsPath gives a lane only to rolls. Of the updates that raise and restore maxUnavailable it counts
// one group's, since the others could run beside a roll.
func rollsPath(changes []*journal.Change) time.Duration {
	path := makespan(timesByName(changes, journal.Nodegroup), [lanes]time.Duration{})
	if raises := timesByName(changes, journal.NodegroupConfig); len(raises) > 0 {
		path += slices.Min(raises)
	}
	return path
}

// timesByName adds up each object's changes of a kind.
func timesByName(changes []*journal.Change, kind journal.Kind) []time.Duration {
	sums := map[string]time.Duration{}
	for _, c := range changes {
		if c.Kind == kind {
			sums[c.Name] += took(c)
		}
	}
	return slices.Collect(maps.Values(sums))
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
			rolls = append(rolls, took(c))
		} else {
			total += took(c)
		}
	}
	for i := range hops * groups {
		total += rolls[i%len(rolls)]
	}
	return total
}

// wholeUpgrade is what three minors took, in simulated time.
type wholeUpgrade struct {
	took    time.Duration
	changes []*journal.Change
	// replaced counts the old nodes that were replaced.
	replaced int
}

func (u wholeUpgrade) overCriticalPath() float64 {
	return float64(u.took) / float64(criticalPath(u.changes))
}

// upgradeWhole plays it with more members of the property Nodes.
func upgradeWhole(b *testing.B, seed uint64, settings unsure.Settings, nodes string) wholeUpgrade {
	p := start(b, cluster, settings)
	durations(p.World, seed)
	began := p.Clock.Now()
	seen := play(b, p, fmt.Sprintf(`{upgrade: {Version: "1.34", Nodes: {MaxParallelGroups: %d, %s}}, expect: {status: Complete}}`, lanes, nodes))
	return wholeUpgrade{took: p.Clock.Now().Sub(began), changes: journal.All[*journal.Change](seen), replaced: seen.Count("nodegroup") * groupSize}
}

// All times here are simulated. Each figure is the worst of five seeds, unless it says best.
func BenchmarkWholeUpgrade(b *testing.B) {
	for _, lagging := range []bool{false, true} {
		b.Run(fmt.Sprint("EKS-refuses-lagging-groups=", lagging), func(b *testing.B) {
			var minutes, overCritical, overRunbook, replaced []float64
			for seed := range uint64(seeds) {
				u := upgradeWhole(b, seed, unsure.Settings{unsure.LaggingNodesBlock: lagging}, "")
				minutes = append(minutes, u.took.Minutes())
				replaced = append(replaced, float64(u.replaced))
				overCritical = append(overCritical, u.overCriticalPath())
				overRunbook = append(overRunbook, float64(runbook(u.changes))/float64(u.took))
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

// The whole upgrade with a quarter of each group unavailable, against the same seed without.
func BenchmarkMaxUnavailable(b *testing.B) {
	const leastSpeedup, mostOverCriticalPath = 1.8, 1.05
	var minutes, speedups, overCritical []float64
	for seed := range uint64(seeds) {
		without := upgradeWhole(b, seed, nil, "")
		with := upgradeWhole(b, seed, nil, "MaxUnavailable: 25%")
		minutes = append(minutes, with.took.Minutes())
		speedups = append(speedups, float64(without.took)/float64(with.took))
		overCritical = append(overCritical, with.overCriticalPath())
	}
	b.ReportMetric(slices.Max(minutes), "simulated-minutes")
	b.ReportMetric(slices.Min(speedups), "x-faster")
	b.ReportMetric(slices.Max(speedups), "best-x-faster")
	b.ReportMetric(slices.Max(overCritical), "x-critical-path")
	b.ReportMetric(slices.Min(overCritical), "best-x-critical-path")
	b.ReportMetric(0, "ns/op")
	b.Logf("by seed: %.1f minutes, %.2f times as fast, %.4f times the critical path", minutes, speedups, overCritical)
	if slices.Min(speedups) < leastSpeedup {
		b.Errorf("a seed is less than %v times as fast", leastSpeedup)
	}
	if slices.Max(overCritical) > mostOverCriticalPath {
		b.Errorf("a seed takes more than %v times its critical path", mostOverCriticalPath)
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
