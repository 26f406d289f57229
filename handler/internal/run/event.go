package run

import "github.com/eks-upgrade/eks-upgrade/handler/internal/plan"

// EventKind is what happened to a step.
type EventKind string

// The kinds.
const (
	StepStarted  EventKind = "started"
	StepFinished EventKind = "finished"
)

// Event is something that happened in a run, for its log and for whoever watches it.
type Event struct {
	Kind     EventKind
	Object   plan.Object
	From, To string
	// UpdateID is empty unless EKS carries the step out.
	UpdateID string
}

// Event describes the operation as it is now.
func (o *Operation) Event(kind EventKind) Event {
	return Event{Kind: kind, Object: o.Object, From: o.From, To: o.To, UpdateID: o.UpdateID}
}
