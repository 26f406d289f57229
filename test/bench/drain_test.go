// Package bench_test measures the figures of docs/performance.md. Run it with `make bench`.
package bench_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// Ten nodes hold 100 pods. Each service may lose one pod at a time, and a pod takes 1 to 5 s to start.
func BenchmarkDrain(b *testing.B) {
	for _, replicas := range []int32{10, 4} {
		b.Run(fmt.Sprintf("services-of-%d", replicas), func(b *testing.B) {
			for range 3 {
				drainEachWay(b, replicas)
			}
		})
	}
}

func drainEachWay(b *testing.B, replicas int32) {
	kubectl := func(c *incluster.Cluster, node string) {
		if _, err := c.Kubectl(context.Background(), "drain", node, "--ignore-daemonsets"); err != nil {
			b.Error(err)
		}
	}
	for _, way := range []struct {
		name, user string
		drain      func(b *testing.B, c *incluster.Cluster, cli *built.CLI, nodes []string)
	}{
		{"kubectl-one-at-a-time", lab.AdminUser, func(_ *testing.B, c *incluster.Cluster, _ *built.CLI, nodes []string) {
			c.Get(append([]string{"cordon"}, nodes...)...) // Or pods would move twice.
			for _, node := range nodes {
				kubectl(c, node)
			}
		}},
		{"kubectl-all-at-once", lab.AdminUser, func(_ *testing.B, c *incluster.Cluster, _ *built.CLI, nodes []string) {
			c.Get(append([]string{"cordon"}, nodes...)...)
			var all sync.WaitGroup
			for _, node := range nodes {
				all.Go(func() { kubectl(c, node) })
			}
			all.Wait()
		}},
		{"cli", incluster.Person, func(_ *testing.B, _ *incluster.Cluster, cli *built.CLI, _ []string) {
			cli.Run(0, "drain", "-y", "-c", "shop", "--group", "old")
		}},
		{"callbacks", incluster.Handler, func(_ *testing.B, c *incluster.Cluster, _ *built.CLI, _ []string) {
			c.Play(`upgrade: {Version: "1.33", Nodes: {Surge: 100%, BlueGreen: [{Old: old, New: new}]}}`)
		}},
	} {
		b.Run(way.name, func(b *testing.B) {
			c := incluster.Start(b, "cluster: {version: 1.33, access: true, scalingGroups: {old: {size: 10}}}\nsteps: [upgrade: {Version: '1.33'}]")
			var services []lab.Workload
			for i := range 100 / replicas {
				services = append(services, lab.Deployment{
					Name: fmt.Sprint("service-", i), Replicas: replicas, Budget: lab.Budget{MaxUnavailable: "1"},
					Pod: lab.Pod{StartDelay: time.Second, MaxStartDelay: 5 * time.Second},
				})
			}
			c.Deploy(b, services...)
			c.Settle(b)
			c.Play("outside: {addScalingGroups: {new: {size: 10}}}")
			c.Settle(b)
			nodes := strings.Fields(c.Get("get", "nodes", "-l", "group=old", "-o", "jsonpath={..metadata.name}"))
			cli, watcher := built.NewCLI(b, c.World), c.Watch(b, way.user)
			c.Pace = 1

			took := make(chan time.Duration)
			go func() { took <- emptying(b, c, nodes) }()
			way.drain(b, c, cli, nodes)
			b.ReportMetric((<-took).Seconds(), "seconds")
			b.ReportMetric(float64(len(watcher.AssertClean(b).Breaches)), "budgets-broken")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// emptying times a drain from outside: from the first cordon until the last pod has left.
func emptying(b *testing.B, c *incluster.Cluster, nodes []string) time.Duration {
	var began time.Time
	for ctx := b.Context(); !b.Failed(); time.Sleep(100 * time.Millisecond) {
		if began.IsZero() {
			if cordoned, err := c.Admin.CoreV1().Nodes().List(ctx, metav1.ListOptions{FieldSelector: "spec.unschedulable=true"}); err == nil && len(cordoned.Items) > 0 {
				began = time.Now()
			}
			continue
		}
		pods, err := c.Admin.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
		if err != nil {
			b.Error(err)
			break
		}
		left := 0
		for _, pod := range pods.Items {
			if slices.Contains(nodes, pod.Spec.NodeName) {
				left++
			}
		}
		if left == 0 {
			break
		}
	}
	return time.Since(began)
}
