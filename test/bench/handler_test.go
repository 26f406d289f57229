package bench_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lambda"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

func BenchmarkUpdateThatAsksForNoWork(b *testing.B) {
	seen := play(b, start(b, cluster, nil), `upgrade: {Version: "1.31", TimeoutMinutes: 60}`)
	calls := slices.DeleteFunc(journal.All[*journal.Call](seen), func(c *journal.Call) bool { return c.By.Action != journal.Update })
	b.ReportMetric(float64(seen.Count("invoke Upgrade UPDATE")), "invocations")
	b.ReportMetric(float64(len(calls)), "AWS-calls")
	b.ReportMetric(0, "ns/op")
}

// Ready is from starting the process to its refusal of an empty event: the median of 21.
func BenchmarkRegistryHandler(b *testing.B) {
	binary, archive := built.Program(b, "cmd/registry-type"), filepath.Join(b.TempDir(), "type.zip")
	pack := exec.Command(built.Program(b, "scripts/package"), "type", binary, archive)
	pack.Dir = built.Root(b)
	must(b, pack.Run())
	info, err := os.Stat(archive)
	must(b, err)

	var starts []time.Duration
	for range 21 {
		f := &lambda.Function{Path: binary, Env: lambda.Environment("http://127.0.0.1:1", wire.Region)}
		began := time.Now()
		_, err := f.Invoke(b.Context(), func(iam.Credentials) []byte { return []byte("{}") })
		if starts = append(starts, time.Since(began)); !errors.Is(err, lambda.ErrFailed) {
			b.Fatalf("an empty event was not refused: %v", err)
		}
		f.Close()
	}
	slices.Sort(starts)
	b.ReportMetric(float64(info.Size())/1e6, "zip-MB")
	b.ReportMetric(starts[len(starts)/2].Seconds()*1000, "ms-to-ready")
	b.ReportMetric(0, "ns/op")
}
