package lab

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/lab"
)

// Tool returns the path of a program that `scripts/tools.sh lab` installs, such
// as moto_server. If it is missing the test is skipped, or failed when CI is set.
func Tool(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(requireTools(t, os.Stderr, name), name)
}

// requireTools returns the directory that holds the programs.
func requireTools(t testing.TB, notices io.Writer, names ...string) string {
	t.Helper()
	bin, err := toolsBin()
	if err != nil {
		t.Fatalf("finding the lab's programs: %v", err)
		return ""
	}
	missing := lab.Missing(bin, names...)
	if len(missing) == 0 {
		return bin
	}
	problem := fmt.Sprintf("%s lacks %s; run scripts/tools.sh lab", bin, strings.Join(missing, ", "))
	if os.Getenv("CI") != "" {
		t.Fatalf("the Kubernetes lab must run in CI, but %s", problem)
		return ""
	}
	// Without -v, go test does not print a skipped test's log.
	_, _ = fmt.Fprintf(notices, "*** SKIPPED %s, WHICH NEEDS THE KUBERNETES LAB: %s\n", t.Name(), problem)
	t.Skip(problem)
	return ""
}

// toolsBin finds the directory that scripts/tools.sh fills. Each package's tests
// run in its own directory, so a relative TOOLS_DIR counts from the module root.
func toolsBin() (string, error) {
	tools := os.Getenv("TOOLS_DIR")
	if filepath.IsAbs(tools) {
		return filepath.Join(tools, "bin"), nil
	}
	if tools == "" {
		tools = ".tools"
	}
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, tools, "bin"), nil
		}
	}
	return "", fmt.Errorf("no go.mod above %s; set TOOLS_DIR to an absolute path", start)
}
