package bench_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

// shape is a cluster on 1.31, and an upgrade of it.
type shape struct {
	name, cluster, version string
	// nodes has members of the property Nodes, as NAME=VALUE.
	nodes []string
}

func shapes() []shape {
	const (
		addons    = "addons: {vpc-cni: {}, kube-proxy: {}, coredns: {}}, "
		sixGroups = addons + "nodegroups: {a: {size: 16}, b: {size: 16}, c: {size: 16}, d: {size: 16}, e: {size: 16}, f: {size: 16}}"
	)
	return []shape{
		{"two-nodes", addons + "nodegroups: {a: {size: 2}}", "1.32", nil},
		{"uneven-groups", addons + "nodegroups: {a: {size: 3}, b: {size: 30}, c: {size: 8}, d: {size: 1}}", "1.33", []string{"MaxParallelGroups=2"}},
		{"whole-upgrade", sixGroups, "1.34", []string{"MaxParallelGroups=3"}},
		{"whole-upgrade-raised", sixGroups, "1.34", []string{"MaxParallelGroups=3", "MaxUnavailable=25%"}},
		{"180-nodes-raised", addons + "subnets: [subnet-a, subnet-b, subnet-c], nodegroups: {a: {size: 180}}", "1.32", []string{"MaxUnavailable=10%"}},
		{"own-update-configs", "nodegroups: {a: {size: 20, maxUnavailable: 5}, b: {size: 9, maxUnavailablePercentage: 50}, c: {size: 4, updateStrategy: MINIMAL}}", "1.32", nil},
		{"with-a-self-managed-group", addons + "access: true, nodegroups: {a: {size: 10}}, scalingGroups: {b: {size: 10}}", "1.32", nil},
	}
}

// `plan` knows nothing of the durations that are then drawn for the upgrade.
func BenchmarkEstimate(b *testing.B) {
	const tolerance = 0.2
	for seed, s := range shapes() {
		b.Run(s.name, func(b *testing.B) {
			p := start(b, "cluster: {version: 1.31, "+s.cluster+"}\nsteps: [upgrade: {Version: '1.31'}]", nil)
			estimate := s.estimate(b, built.NewCLI(b, p.World))

			durations(p.World, uint64(seed))
			nodes := strings.ReplaceAll(strings.Join(s.nodes, ", "), "=", ": ")
			began := p.Clock.Now()
			play(b, p, fmt.Sprintf(`{upgrade: {Version: %q, Nodes: {%s}}, expect: {status: Complete}}`, s.version, nodes))
			simulated := p.Clock.Now().Sub(began).Minutes()

			off := estimate/simulated - 1
			b.ReportMetric(estimate, "estimated-minutes")
			b.ReportMetric(simulated, "simulated-minutes")
			b.ReportMetric(100*off, "percent-off")
			b.ReportMetric(0, "ns/op")
			// Here the handler's own drains take no time, since the simulator has no pods. The estimate allows for them.
			judged := !strings.Contains(s.cluster, "scalingGroups")
			if judged && math.Abs(off) > tolerance {
				b.Errorf("plan estimates %.0f minutes and the upgrade takes %.0f: more than %.0f%% off", estimate, simulated, 100*tolerance)
			}
		})
	}
}

func (s shape) estimate(b *testing.B, cli *built.CLI) (minutes float64) {
	args := []string{"plan", "--output", "json", "--cluster", "shop", "--version", s.version}
	for _, member := range s.nodes {
		args = append(args, "--set", "Nodes."+member)
	}
	var plan struct{ Minutes float64 }
	must(b, json.Unmarshal([]byte(cli.Run(0, args...).Stdout), &plan))
	return plan.Minutes
}
