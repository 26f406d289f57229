package scenario

import (
	"errors"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// Workloads is what happens inside the cluster. It needs a real control plane.
type Workloads struct {
	Manifests manifest.List `yaml:"manifests,omitempty"`
	// BrokenPods keeps the pods on nodes that join from now on from being Ready.
	BrokenPods bool `yaml:"brokenPods,omitempty"`
}

func (k Workloads) given() bool { return len(k.Manifests) > 0 || k.BrokenPods }

func (k Workloads) apply(w *world.World, mended bool) error {
	workloads, runsPods := w.Kubernetes.(world.Workloads)
	if !runsPods && k.given() {
		return errors.New("manifests and brokenPods need the lab's control plane")
	}
	if runsPods && (k.BrokenPods || mended) {
		workloads.BreakPods(k.BrokenPods)
	}
	if len(k.Manifests) == 0 {
		return nil
	}
	return workloads.Apply(k.Manifests)
}

// HoldsManifests reports whether any part of the scenario needs a real control plane.
func (s *Scenario) HoldsManifests() bool {
	return s.given() || slices.ContainsFunc(s.Steps, func(step Step) bool { return holdsManifests(step.Outside, step.Trouble) })
}

func holdsManifests(outside *Outside, trouble Trouble) bool {
	later := slices.ContainsFunc(trouble.When, func(t Trigger) bool { return holdsManifests(t.Outside, t.Trouble) })
	return later || (outside != nil && outside.given())
}
