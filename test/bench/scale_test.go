package bench_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lambda"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// Each node has ten pods, in services of fifty with a budget each. The stack update is cancelled
// once it has replaced its first nodes.
func BenchmarkScale(b *testing.B) {
	for _, nodes := range []int{100, 1000} {
		b.Run(fmt.Sprintf("%d-nodes", nodes), func(b *testing.B) {
			c := incluster.Start(b, fmt.Sprintf(
				"cluster: {version: 1.33, access: true, scalingGroups: {web: {size: %d, version: 1.32}}}\nsteps: [upgrade: {Version: '1.33'}]", nodes))
			deployServices(b, c, nodes/5)
			plan, memory := measure(built.NewCLI(b, c.World), "plan", "-c", "shop", "--version", "1.33")

			watcher, from := c.Watch(b, incluster.Handler), len(c.Journal.Entries)
			c.Play(`
upgrade: {Version: "1.33", NodeRefresh: now, Nodes: {Surge: 10}}
when: [{line: instance web, nth: 10, cancel: true}]
expect: {stack: UPDATE_ROLLBACK_COMPLETE}`)
			var steps []time.Duration
			for _, i := range journal.All[*journal.Invocation](c.Journal.Entries[from:]) {
				steps = append(steps, i.Took.Round(100*time.Millisecond))
			}
			b.Log("the invocations took", steps)
			perPod := 0
			report := watcher.Report(b)
			for request, n := range report.Requests {
				if request.Resource == "pods" && request.Verb != "list" {
					perPod += n
				}
			}
			b.ReportMetric(plan.Seconds(), "plan-s")
			b.ReportMetric(float64(memory)/1e6, "plan-MB")
			b.ReportMetric(steps[0].Seconds(), "first-step-s")
			b.ReportMetric(slices.Max(steps).Seconds(), "longest-step-s")
			b.ReportMetric(float64(c.Registry.Function.PeakMemory())/1e6, "handler-MB")
			b.ReportMetric(float64(len(report.Evictions)), "evictions")
			b.ReportMetric(float64(perPod), "other-calls-on-a-pod")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// deployServices gives each fifty pods and a PDB. Their number is a multiple of 20.
func deployServices(b *testing.B, c *incluster.Cluster, count int) {
	for i := 0; i < count; i += 20 {
		var services []lab.Workload
		for j := range 20 {
			services = append(services, lab.Deployment{Name: fmt.Sprint("service-", i+j), Replicas: 50, Budget: lab.Budget{MaxUnavailable: "10%"}})
		}
		c.Deploy(b, services...)
		c.Eventually(b, func(ctx context.Context) error { return allReady(ctx, c) })
	}
}

// measure runs a command five times, and gives its median time and its peak memory.
func measure(cli *built.CLI, args ...string) (median time.Duration, memory int) {
	var times []time.Duration
	for range 5 {
		// The kernel's own figure for a child would include this process, from which it was forked.
		cli.During = func(cmd *exec.Cmd) {
			for peak := 1; peak > 0; time.Sleep(5 * time.Millisecond) {
				peak = lambda.PeakMemory(cmd.Process.Pid)
				memory = max(memory, peak)
			}
		}
		began := time.Now()
		cli.Run(0, args...)
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	return times[len(times)/2], memory
}

func allReady(ctx context.Context, c *incluster.Cluster) error {
	budgets, err := c.Admin.PolicyV1().PodDisruptionBudgets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, budget := range budgets.Items {
		if budget.Status.CurrentHealthy < 50 {
			return fmt.Errorf("%s has %d pods", budget.Name, budget.Status.CurrentHealthy)
		}
	}
	return nil
}
