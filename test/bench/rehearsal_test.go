package bench_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

const (
	rehearsalTarget     = 5 * time.Minute
	captureGrowthTarget = 12
	captureMemoryTarget = 300e6
)

// A cluster has four managed groups, on EKS's default of one node at a time, and one self-managed group.
// Each node has ten pods, in services of fifty with a PDB each. The smaller cluster is also rehearsed.
func BenchmarkRehearsal(b *testing.B) {
	var smaller time.Duration
	for _, nodes := range []int{100, 1000} {
		b.Run(fmt.Sprintf("%d-nodes", nodes), func(b *testing.B) {
			c := incluster.Start(b, fmt.Sprintf(`
cluster:
  version: 1.33
  access: true
  subnets: [subnet-a, subnet-b, subnet-c]
  addons: {vpc-cni: {}, kube-proxy: {}, coredns: {}}
  nodegroups: {a: {size: %d}, b: {size: %[1]d}, c: {size: %[1]d}, d: {size: %[1]d}}
  scalingGroups: {e: {size: %[1]d}}`, nodes/5))
			deployServices(b, c, nodes/5)

			path := filepath.Join(b.TempDir(), "capture.json")
			took, memory := measure(built.NewSimulator(b, c.World), "capture", "--cluster", "shop", "--out", path)
			b.ReportMetric(took.Seconds(), "capture-s")
			b.ReportMetric(float64(memory)/1e6, "capture-MB")
			b.ReportMetric(0, "ns/op")
			if nodes == 100 {
				smaller = took
				timeRehearsal(b, path, took)
				return
			}
			if memory > captureMemoryTarget {
				b.Errorf("the capture took %d MB", memory/1e6)
			}
			if smaller > 0 {
				growth := took.Seconds() / smaller.Seconds()
				b.ReportMetric(growth, "x-the-smaller")
				if growth > captureGrowthTarget {
					b.Errorf("the capture took %.1f times as long", growth)
				}
			}
		})
	}
}

func timeRehearsal(b *testing.B, path string, captured time.Duration) {
	command := exec.Command(built.Program(b, "cmd/eks-upgrade-sim"), "rehearse", path, "--version", "1.34", "--output", "json",
		"--handler", built.Program(b, "cmd/registry-type"), "--cli", built.Program(b, "cmd/eks-upgrade"), "--lab", filepath.Dir(lab.Tool(b, "etcd")))
	began := time.Now()
	output, err := command.Output()
	took := captured + time.Since(began)
	var r report.Report
	if err != nil || json.Unmarshal(output, &r) != nil {
		b.Fatalf("%v: %.2000s", err, output)
	}
	moves := 0
	for _, w := range r.Upgrade.Workloads {
		moves += w.Moves
	}
	b.ReportMetric(took.Seconds(), "capture-and-rehearse-s")
	b.ReportMetric(float64(r.Upgrade.Duration)/60, "simulated-minutes")
	b.ReportMetric(float64(moves), "pods-moved")
	if r.Upgrade.NodesReplaced != 100 || moves < 1000 || r.Rollback.NodesReplaced != 100 {
		b.Errorf("it replaced %d and %d nodes, and moved %d pods", r.Upgrade.NodesReplaced, r.Rollback.NodesReplaced, moves)
	}
	if took > rehearsalTarget {
		b.Errorf("it took %s, more than %s", took, rehearsalTarget)
	}
}
