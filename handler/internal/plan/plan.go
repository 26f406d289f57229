// Package plan works out the steps from what a cluster runs now to what a request asks for.
// It is pure: the engine plans afresh before every action and acts on the first stage only.
package plan

import (
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/preflight"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Snapshot is a cluster as it was just observed.
type Snapshot struct {
	Cluster controlplane.Cluster
	Addons  []addon.Addon
	Groups  []nodegroup.Group
}

// Input is all that a plan depends on.
type Input struct {
	Snapshot
	Properties spec.Properties
	Work       spec.Work
	// Targets holds one for each of Rolls that has an image. Build adds those of add-ons.
	Targets *Targets
	// LevelAt is a version from which EKS refused to hop while groups lagged behind it.
	LevelAt minor.Version
}

// Plan is what remains to be done, in order.
type Plan struct {
	Stages   []Stage
	Findings preflight.Findings
}

// Stage is steps that may run side by side, except that those of one object, which are
// adjacent, run in order. It ends when all of them have.
type Stage struct {
	Name  string
	Steps []Step
	// Limit is how many steps may be under way at once.
	Limit int
}

// Kind is the kind of object that a step changes.
type Kind string

// The kinds. They are stored, and shown to users.
const (
	ControlPlane Kind = "control plane"
	Addon        Kind = "add-on"
	ManagedGroup Kind = "node group"
)

// Object is what a step changes.
type Object struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

func (o Object) String() string { return fmt.Sprintf("%s %s", o.Kind, o.Name) }

// Step is one change to one object.
type Step struct {
	Object
	From, To string
	// Kubernetes is the control plane's version once the step is done.
	Kubernetes minor.Version
	// Busy means that EKS is at work on the object already, so the step has to wait.
	Busy bool
}

func (s Step) String() string { return fmt.Sprintf("%s: %s → %s", s.Object, s.From, s.To) }

// Build makes the plan. This is the order of an upgrade.
func Build(in Input) Plan {
	b := newBuilder(in)
	live, goal := in.Cluster.Version, in.Properties.Version

	b.addonsFor(live)
	for hop := live + 1; hop <= goal; hop++ {
		b.groupsTo(hop - 1) // Only those that must: nodes otherwise roll once, at the end.
		b.addonsBefore(hop)
		b.controlPlaneTo(hop)
		b.addonsFor(hop)
	}
	b.groupsTo(goal)
	return b.Plan
}

type builder struct {
	Input
	Plan
	// addons is the add-ons as the stages so far leave them.
	addons []addon.Addon
	rolls  []Roll
}

func newBuilder(in Input) *builder {
	b := &builder{Input: in}
	if in.Properties.Scope.ControlPlane() {
		b.addons = append(b.addons, in.Addons...)
	}
	b.rolls, b.Findings = rolls(in)
	return b
}

func (b *builder) stage(name string, limit int, steps []Step) {
	if len(steps) > 0 {
		b.Stages = append(b.Stages, Stage{Name: name, Steps: steps, Limit: limit})
	}
}

func (b *builder) controlPlaneTo(hop minor.Version) {
	b.stage("control plane to "+hop.String(), 1, []Step{{
		Object: Object{ControlPlane, b.Cluster.Name},
		From:   (hop - 1).String(), To: hop.String(), Kubernetes: hop,
		Busy: b.Cluster.Busy(),
	}})
}

// AddonNames lists the add-ons.
func (s Snapshot) AddonNames() (names []string) {
	for _, a := range s.Addons {
		names = append(names, a.Name)
	}
	return names
}

// GroupNames lists the node groups.
func (s Snapshot) GroupNames() (names []string) {
	for _, g := range s.Groups {
		names = append(names, g.Name)
	}
	return names
}
