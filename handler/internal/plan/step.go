package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// Stage is steps that may run side by side, except that those of one object, which are
// adjacent, run in order. It ends when all of them have.
type Stage struct {
	Name  string
	Steps []Step
	// Limit is how many steps may be under way at once.
	Limit int
	// Gated steps start only while the health gate is open. Other gates are asked for every stage.
	Gated bool
	// Temporary lists what is changed for the stage's sake, and undone afterwards.
	Temporary []TemporaryChange
}

// FinalStage comes after the last step. It changes nothing, and only passes the gates.
func FinalStage() Stage { return Stage{Name: "health gate", Gated: true} }

// Final reports whether this is FinalStage.
func (s Stage) Final() bool { return len(s.Steps) == 0 }

// Kind is the kind of object that a step changes.
type Kind string

// The kinds. They are stored, and shown to users.
const (
	ControlPlane Kind = "control plane"
	Addon        Kind = "add-on"
	ManagedGroup Kind = "node group"
	Workload     Kind = "workload"
	ScalingGroup Kind = "Auto Scaling group"
	// Move is named for the old group of a pair.
	Move       Kind = "pods of group"
	Role       Kind = "node role"
	Pool       Kind = "node pool"
	Fargate    Kind = "Fargate pods"
	OtherNodes Kind = "nodes"
)

// NodeKinds lists those whose steps replace nodes.
func NodeKinds() []Kind { return []Kind{ManagedGroup, ScalingGroup, Move, Pool, Fargate} }

// Object is what a step changes.
type Object struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

func (o Object) String() string { return strings.TrimSpace(fmt.Sprintf("%s %s", o.Kind, o.Name)) }

// Step is one change to one object.
type Step struct {
	Object
	// Target is what the step leads to, as operations and request tokens have it. It must never be reworded.
	Target string
	// From and To are text for people.
	From, To string
	// Launches says what a group launches now, where Target leaves that to its launch templates.
	Launches string
	// Kubernetes is the version that the step leads to, or that the control plane runs meanwhile.
	Kubernetes minor.Version
	// Busy means that EKS is at work on the object already, so the step has to wait.
	Busy bool
	// Nodes are replaced, Batch at a time, with up to Extra more running meanwhile.
	Nodes, Batch, Extra int
	// Raises means that Batch is more than a managed group's own maxUnavailable.
	Raises bool
}

// StepKey identifies a step from one plan to the next, and from one release to the next.
type StepKey struct {
	Object Object
	Target string
}

// Key identifies the step.
func (s Step) Key() StepKey { return StepKey{Object: s.Object, Target: s.Target} }

// Involves reports whether the step depends on the state of an add-on or a group.
func (s Step) Involves(object Object) bool {
	inPair := s.Kind == Move && (object.Name == s.Name || object.Name == s.Target)
	return s.Object == object || inPair
}

// DrainsGroup reports whether the handler itself drains nodes of a group in this step.
func (s Step) DrainsGroup() bool { return s.Kind == Move || (s.Kind == ScalingGroup && s.Nodes > 0) }

func (s Step) String() string { return fmt.Sprintf("%s: %s → %s", s.Object, s.From, s.To) }

// What the parts of a step commonly take.
const (
	hopTakes = 10 * time.Minute
	// batchTakes is for nodes that are drained together: their pods leave, they are terminated, and their replacements join.
	batchTakes = 4 * time.Minute
	// EKS first waits for a managed group's extra nodes to join, and in the end removes them one at a time.
	growTakes   = 90 * time.Second
	shrinkTakes = 30 * time.Second
	// raiseTakes is for the two updates that raise maxUnavailable and restore it.
	raiseTakes = time.Minute
)

// Takes is a rough duration, in whole minutes.
func (s Step) Takes() time.Duration {
	batches := batchTakes * time.Duration(divideUp(s.Nodes, s.Batch))
	switch {
	case s.Kind == ControlPlane:
		return hopTakes
	case s.Kind == ManagedGroup && s.Extra > 0:
		roll := growTakes + batches + shrinkTakes*time.Duration(s.Extra)
		if s.Raises {
			roll += raiseTakes
		}
		return roll.Round(time.Minute)
	default:
		return time.Minute + batches
	}
}

// Takes is a rough duration, without waits for windows.
func (s Stage) Takes() time.Duration {
	var start time.Time
	return s.end(start, func(step Step, ready time.Time) time.Time { return ready.Add(step.Takes()) }).Sub(start)
}

// end is when the stage's last step ends, with each object ready as soon as the limit lets it.
func (s Stage) end(start time.Time, endOfStep func(step Step, ready time.Time) time.Time) time.Time {
	lanes := slices.Repeat([]time.Time{start}, max(s.Limit, 1))
	for i, step := range s.Steps {
		if i == 0 || step.Object != s.Steps[i-1].Object {
			slices.SortFunc(lanes, time.Time.Compare)
		}
		lanes[0] = endOfStep(step, lanes[0])
	}
	return slices.MaxFunc(lanes, time.Time.Compare)
}

// MovesNodes reports whether the stage replaces nodes.
func (s Stage) MovesNodes() bool { return !s.Final() && slices.Contains(NodeKinds(), s.Steps[0].Kind) }

// Extra is the most nodes that the stage can add at one time.
func (s Stage) Extra() (sum int) {
	steps := slices.SortedFunc(slices.Values(s.Steps), func(a, b Step) int { return b.Extra - a.Extra })
	for _, step := range steps[:min(len(steps), s.Limit)] {
		sum += step.Extra
	}
	return sum
}
