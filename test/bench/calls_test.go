package bench_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

const (
	manyGroups     = 100 // managed, and as many Auto Scaling groups
	manyAddons     = 40
	nodesPerGroup  = 2
	parallelGroups = 25
	maxCalls       = 13000 // AWS calls and Kubernetes writes together
)

// One minor on a cluster with many objects, each of which needs an update. Adopting it is not counted.
func BenchmarkCalls(b *testing.B) {
	p := start(b, largeCluster(), nil)
	began := p.Clock.Now()
	seen := play(b, p, fmt.Sprintf(`
upgrade: {Version: "1.33", Addons: {Version: Default}, Nodes: {MaxParallelGroups: %d}}
expect: {status: Complete, version: 1.33, count: {addon: %d, nodegroup: %d, instance: %d}}`,
		parallelGroups, manyAddons, manyGroups, manyGroups*nodesPerGroup))
	minutes := p.Clock.Now().Sub(began).Minutes()
	calls := journal.All[*journal.Call](seen)
	kubernetesWrites := seen.Count("kubernetes:*")
	invocations := seen.Count("invoke")

	b.Log(byAction(calls))
	b.ReportMetric(float64(len(calls)-kubernetesWrites), "AWS-calls")
	b.ReportMetric(float64(kubernetesWrites), "Kubernetes-writes")
	b.ReportMetric(float64(invocations), "invocations")
	b.ReportMetric(minutes, "simulated-minutes")
	b.ReportMetric(0, "ns/op")
	if len(calls) > maxCalls {
		b.Errorf("%d calls, more than %d (%d writes to Kubernetes, %d invocations, %.0f simulated minutes)",
			len(calls), maxCalls, kubernetesWrites, invocations, minutes)
	}
}

// largeCluster is a scenario that adopts the cluster. Each Auto Scaling group has its own launch template.
func largeCluster() string {
	var addons, oldReleases, newReleases []string
	for i := range manyAddons {
		name := fmt.Sprintf("addon-%02d", i)
		addons = append(addons, name+": {version: v1.0.0-eksbuild.1}")
		oldReleases = append(oldReleases, name+": {version: v1.0.0-eksbuild.1, from: 1.32, to: 1.33, defaultFor: [1.32]}")
		newReleases = append(newReleases, name+": {version: v1.1.0-eksbuild.1, from: 1.33, to: 1.34, defaultFor: [1.33]}")
	}
	return fmt.Sprintf(`
publishAddons: {%s}
cluster: {version: 1.32, access: true, addons: {%s}, nodegroups: {%s}, scalingGroups: {%s}}
steps:
  - outside: {publishAddons: {%s}}
  - upgrade: {Version: "1.32", Addons: {Version: Default}}`,
		strings.Join(oldReleases, ", "), strings.Join(addons, ", "),
		groupsOf("managed"), groupsOf("scaling"), strings.Join(newReleases, ", "))
}

func groupsOf(prefix string) string {
	var specs []string
	for i := range manyGroups {
		specs = append(specs, fmt.Sprintf("%s-%03d: {size: %d}", prefix, i, nodesPerGroup))
	}
	return strings.Join(specs, ", ")
}

// byAction counts the calls, most frequent first. It is one line, because a benchmark's log is cut after ten.
func byAction(calls []*journal.Call) string {
	counts := map[string]int{}
	for _, call := range calls {
		counts[call.Action]++
	}
	actions := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	var parts []string
	for _, action := range actions {
		parts = append(parts, fmt.Sprintf("%s %d", action, counts[action]))
	}
	return strings.Join(parts, ", ")
}
