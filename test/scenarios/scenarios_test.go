// Package scenarios_test plays every scenario in this folder through both built front ends.
package scenarios_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

func TestScenarios(t *testing.T) {
	config := bothFrontEnds(t)
	paths, err := filepath.Glob("*/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no scenarios: %v", err)
	}
	for _, path := range paths {
		if !strings.HasPrefix(path, "testdata") {
			play(t, path, config, scenario.Registry)
			play(t, path, config, scenario.Custom)
		}
	}
}

// The deadlock that this project exists to end must be there in the simulator.
func TestAHandlerThatOnlyForwardsTheVersionWedgesItsStack(t *testing.T) {
	play(t, "testdata/forwarder.yaml", world.Config{Handler: built.Program(t, "test/scenarios/forwarder")}, scenario.Registry)
}

func bothFrontEnds(t *testing.T) world.Config {
	return world.Config{
		Handler: built.Program(t, "cmd/registry-type"), Function: built.Program(t, "cmd/custom-resource"), CLI: built.Program(t, "cmd/eks-upgrade"),
	}
}

func play(t *testing.T, path string, config world.Config, frontEnd scenario.FrontEnd) {
	t.Helper()
	s, err := scenario.Load(path)
	if err != nil {
		t.Error(err)
		return
	}
	for _, settings := range s.Variants() {
		if !s.Only.Admits(frontEnd) {
			break
		}
		t.Run(string(frontEnd)+"/"+strings.TrimSuffix(path, ".yaml")+strings.TrimSuffix(settings.String(), "[]"), func(t *testing.T) {
			t.Parallel()
			var story strings.Builder
			options := scenario.Options{Config: config, FrontEnd: frontEnd, Story: &story}
			options.Unsure = settings
			if err := s.Play(options); err != nil {
				t.Errorf("%s\n%s\n%v", s.About, story.String(), err)
			}
		})
	}
}
