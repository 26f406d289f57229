package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// How soon to look again.
const (
	AtOnce = time.Second
	// Shortly is for what EKS does in seconds, while all else waits for it. A new update may not be listed by then.
	Shortly = 3 * time.Second
	Soon    = 6 * time.Second
	Later   = 20 * time.Second
	// Rarely keeps a run from expiring, also if CloudFormation calls a minute late.
	Rarely = 3 * time.Minute
)

// Reason is the kind of thing that a run waits for.
type Reason string

// The reasons.
const (
	// ForUpdate is an EKS update of the run's own. While a run waits for nothing else, it only polls those.
	ForUpdate Reason = "update"
	// ForEKS is other work of EKS, or its acceptance of a call.
	ForEKS Reason = "EKS"
	// ForNodes is nodes that join, drain or go, and their pods.
	ForNodes Reason = "nodes"
	// ForWorkloads is workloads that lack Ready pods, or ask not to be disrupted.
	ForWorkloads Reason = "workloads"
	// ForNextStep is the next look at the cluster.
	ForNextStep Reason = "next step"
	// ForBake is the health gate.
	ForBake Reason = "bake"
	// ForFleet is a slot in a fleet.
	ForFleet Reason = "fleet"
	// ForWindow is an opening of the schedule.
	ForWindow Reason = "window"
	// ForResume is the end of a pause.
	ForResume Reason = "pause"
	// ForApproval is a person's approval.
	ForApproval Reason = "approval"
	// ForUndo is the temporary changes that a resting run could not give back.
	ForUndo Reason = "undo"
	// ForGate is the wait of a step that has begun, has nothing under way, and may not go on.
	ForGate Reason = "gate"
)

// Wait is one thing that a run waits for.
type Wait struct {
	Reason Reason
	// Message completes the sentence "waiting for …".
	Message string
	// After is when to look again.
	After time.Duration
	// Key distinguishes waits for one reason that each deserve an event.
	Key string
	// Only limits a gate's wait to the steps of some objects.
	Only []plan.Object
}

// NewWait formats a wait's message.
func NewWait(reason Reason, after time.Duration, format string, args ...any) Wait {
	return Wait{Reason: reason, Message: fmt.Sprintf(format, args...), After: after}
}

// Waits is all that an invocation waits for.
type Waits []Wait

// After is when the first of them is worth another look.
func (w Waits) After() time.Duration {
	if len(w) == 0 {
		return AtOnce
	}
	return slices.MinFunc(w, func(a, b Wait) int { return cmp.Compare(a.After, b.After) }).After
}

// Only reports whether there is no other reason to wait than this one.
func (w Waits) Only(reason Reason) bool {
	return !slices.ContainsFunc(w, func(wait Wait) bool { return wait.Reason != reason })
}

func (w Waits) String() string {
	messages := make([]string, len(w))
	for i, wait := range w {
		messages[i] = wait.Message
	}
	return strings.Join(messages, "; ")
}
