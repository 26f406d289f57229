// Package rehearsal_test runs the built eks-upgrade-sim as a user would: it captures simulated clusters, and rehearses them.
package rehearsal_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

// The exit codes.
const (
	passed   = 0
	failed   = 1
	badInput = 2
	refused  = 3
	wedged   = 4
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func save(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// account plays a scenario, and leaves its AWS running.
func account(t *testing.T, source string) *scenario.Player {
	t.Helper()
	s, err := scenario.Parse([]byte(source))
	must(t, err)
	p, err := s.Start(scenario.Options{Config: world.Config{Handler: built.Program(t, "cmd/registry-type")}})
	must(t, err)
	t.Cleanup(p.Close)
	must(t, p.Steps(s.Steps))
	return p
}

// captureOf returns the file's path, and what the command printed.
func captureOf(t *testing.T, w *world.World, args ...string) (path, printed string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "capture.json")
	return path, built.NewSimulator(t, w).Run(0, append([]string{"capture", "--out", path}, args...)...).Stderr
}

// sim runs a command that has no AWS credentials, and finds the lab's programs only if it is told where they are.
func sim(t *testing.T, code int, args ...string) built.Result {
	t.Helper()
	programs := []string{"--handler", built.Program(t, "cmd/registry-type"), "--cli", built.Program(t, "cmd/eks-upgrade")}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(built.Program(t, "cmd/eks-upgrade-sim"), append(programs, args...)...)
	cmd.Env = []string{"PATH=/bin:/usr/bin", "HOME=" + t.TempDir(), "HTTPS_PROXY=http://127.0.0.1:1"}
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		t.Fatalf("eks-upgrade-sim %s: %v, not exit code %d\n%s%s", strings.Join(args, " "), err, code, &stderr, &stdout)
	}
	return built.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: code}
}

func rehearse(t *testing.T, code int, path string, args ...string) (r report.Report) {
	t.Helper()
	must(t, json.Unmarshal([]byte(sim(t, code, append([]string{"rehearse", path, "--output", "json"}, args...)...).Stdout), &r))
	return r
}

func hasFinding(r report.Report, severity, code, object string) bool {
	return slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
		return f.Severity == severity && f.Code == code && strings.Contains(f.Object, object)
	})
}

func reasons(play report.Play) (text string) {
	for _, failure := range play.Failures {
		text += failure.Reason
	}
	return text
}

func workload(t *testing.T, play report.Play, name string) report.Workload {
	t.Helper()
	i := slices.IndexFunc(play.Workloads, func(w report.Workload) bool { return w.Name == name })
	if i < 0 {
		t.Fatalf("the report lacks workload %s: %+v", name, play.Workloads)
	}
	return play.Workloads[i]
}
