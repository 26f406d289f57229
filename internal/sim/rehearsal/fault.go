package rehearsal

import (
	"fmt"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

// Fault is something that goes wrong on purpose.
type Fault string

// The faults.
const (
	ControlPlaneFails Fault = "control-plane-fails"
	AddonFails        Fault = "addon-fails"
	NoCapacity        Fault = "no-capacity"
	NodesNeverJoin    Fault = "nodes-never-join"
	PodsNeverStart    Fault = "pods-never-start"
	Cancel            Fault = "cancel"
)

// Faults lists them all.
func Faults() []Fault {
	return []Fault{ControlPlaneFails, AddonFails, NoCapacity, NodesNeverJoin, PodsNeverStart, Cancel}
}

// ParseFault accepts the empty text, which is no fault.
func ParseFault(name string) (Fault, error) {
	if name != "" && !slices.Contains(Faults(), Fault(name)) {
		return "", fmt.Errorf("there is no fault %q; there are %v", name, Faults())
	}
	return Fault(name), nil
}

// strike returns the steps that play a deploy under the fault.
func (f Fault) strike(deploy scenario.Step, goal minor.Version) []scenario.Step {
	var before scenario.Outside
	switch f {
	case "":
		return []scenario.Step{deploy}
	case ControlPlaneFails:
		deploy.Updates = []scenario.Mishap{{Of: "control-plane", Fail: "Unknown"}}
	case AddonFails:
		deploy.Updates = []scenario.Mishap{{Of: "addon", Fail: "ConfigurationConflict"}}
	case Cancel:
		// It hurts most when the first old node has gone, and the others have not.
		deploy.When = []scenario.Trigger{{Line: "node terminated", After: time.Second, Cancel: true}}
	case NoCapacity:
		before.NoCapacity = true
	case NodesNeverJoin:
		before.BrokenImages = goal
	case PodsNeverStart:
		before.BrokenPods = true
	}
	deploy.Expect.Stack = "UPDATE_ROLLBACK_COMPLETE"
	if len(deploy.Updates)+len(deploy.When) > 0 {
		return []scenario.Step{deploy}
	}
	return []scenario.Step{{Outside: &before}, deploy}
}
