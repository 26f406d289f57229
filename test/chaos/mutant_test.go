package chaos_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
)

// mutant replaces from with to in a file under handler/internal. The scenario must then fail with caughtAs.
type mutant struct{ promise, file, from, to, scenario, caughtAs string }

func (m mutant) name() string { return m.promise + " " + m.file }

// mutate returns the file's path and its changed source.
func (m mutant) mutate(t *testing.T, root string) (path, mutated string) {
	t.Helper()
	path = filepath.Join(root, "handler/internal", m.file)
	source, err := os.ReadFile(path)
	must(t, err)
	if n := strings.Count(string(source), m.from); n != 1 {
		t.Fatalf("%s has %q %d times, not once: update mutants_test.go", m.file, m.from, n)
	}
	return path, strings.Replace(string(source), m.from, m.to, 1)
}

func (m mutant) load(t *testing.T) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Load("../scenarios/" + m.scenario + ".yaml")
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachMutantStillFitsTheSourceAndHasItsScenario(t *testing.T) {
	root := built.Root(t)
	for _, m := range mutants {
		t.Run(m.name(), func(t *testing.T) {
			m.mutate(t, root)
			m.load(t)
		})
	}
}

func TestBreakingAnyPromiseIsCaught(t *testing.T) {
	if !long.Wanted() {
		t.Skip("it builds the handler once for each mutant; run `make test-long`")
	}
	root := built.Root(t)
	for _, m := range mutants {
		t.Run(m.name(), func(t *testing.T) {
			t.Parallel()
			original, source := m.mutate(t, root)
			dir := t.TempDir()
			mutated := filepath.Join(dir, "mutated.go")
			must(t, os.WriteFile(mutated, []byte(source), 0o600))

			replacements, err := json.Marshal(map[string]map[string]string{"Replace": {original: mutated}})
			must(t, err)
			overlay := filepath.Join(dir, "overlay.json")
			must(t, os.WriteFile(overlay, replacements, 0o600))

			binary := filepath.Join(dir, "handler")
			built.Into(t, binary, "cmd/registry-type", "-overlay="+overlay)

			s := m.load(t)
			variants := s.Variants()
			config := world.Config{Handler: binary, CLI: built.Program(t, "cmd/eks-upgrade"), Unsure: variants[len(variants)-1]}
			err = s.Play(scenario.Options{Config: config})
			if err == nil || !strings.Contains(err.Error(), m.caughtAs) {
				t.Errorf("%s did not say %q: %v", m.scenario, m.caughtAs, err)
			}
		})
	}
}
