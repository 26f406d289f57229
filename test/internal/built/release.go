package built

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Release builds the programs of an earlier commit, and returns the folder that has them under the
// names of their packages. They stay under build/. If the checkout lacks the commit, the test is skipped.
func Release(t testing.TB, commit string) string {
	t.Helper()
	root := Root(t)
	programs := filepath.Join(root, "build", "releases", commit)
	if _, err := os.Stat(programs); err == nil {
		return programs
	}
	if exec.Command("git", "-C", root, "cat-file", "-e", commit+"^{commit}").Run() != nil {
		fmt.Printf("SKIPPED: %s needs commit %s, which this checkout lacks; run `git fetch --unshallow`\n", t.Name(), commit)
		t.SkipNow()
	}

	source := t.TempDir()
	archive := filepath.Join(t.TempDir(), "source.tar")
	unfinished := programs + ".tmp"
	for _, args := range [][]string{
		{"git", "-C", root, "archive", "-o", archive, commit},
		{"tar", "-xf", archive, "-C", source},
		{"go", "-C", source, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-tags=lambda.norpc", "-o", unfinished + "/",
			"./cmd/registry-type", "./cmd/custom-resource", "./cmd/kube-relay", "./cmd/eks-upgrade"},
	} {
		command := exec.Command(args[0], args[1:]...)
		command.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("building %s: %v\n%s", commit, err, output)
		}
	}
	if err := os.Rename(unfinished, programs); err != nil {
		t.Fatal(err)
	}
	return programs
}

// Use has later runs use another build of the program.
func (c *CLI) Use(binary string) { c.binary = binary }
