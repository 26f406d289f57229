package run

import (
	"slices"
	"strconv"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// Operation is the run's work on one step. It is stored before the call that starts it,
// so that a rollback knows what to wait for even if that call's answer was lost.
type Operation struct {
	plan.Object
	From string `json:"from,omitempty"`
	// To is the target in the step's key.
	To         string        `json:"to"`
	Kubernetes minor.Version `json:"kubernetes"`
	Stage      string        `json:"stage"`
	Ended      time.Time     `json:"ended,omitzero"`

	// Announced means that its start has had an event.
	Announced bool `json:"announced,omitempty"`

	// Attempt goes into the request token. It grows only after a call that definitely started nothing, or a rest.
	Attempt int `json:"attempt,omitempty"`
	// Refusals counts the times in a row that EKS rejected the call.
	Refusals int    `json:"refusals,omitempty"`
	UpdateID string `json:"updateId,omitempty"`
	// Called is when EKS was last asked. It is zero if that call definitely started nothing.
	Called time.Time `json:"called,omitzero"`
	// EKS has answered 409, with no visible update, from ConflictSince to ConflictSeen.
	ConflictSince time.Time `json:"conflictSince,omitzero"`
	ConflictSeen  time.Time `json:"conflictSeen,omitzero"`
	// FailedSince is when an add-on's update was first seen to have failed with its version installed.
	FailedSince time.Time `json:"failedSince,omitzero"`

	// Began is set on a step that the handler carries out itself.
	Began time.Time `json:"began,omitzero"`
	// Stalled is since when that step has made no progress.
	Stalled time.Time `json:"stalled,omitzero"`
	// NoRoom is since when a roll has had no node for some pod, which further nodes would not change.
	NoRoom time.Time `json:"noRoom,omitzero"`
	// Count is the number of nodes by which progress is measured.
	Count int `json:"left,omitempty"`
	// Tag is the image that a workload had, and gets back if its pods do not start.
	Tag string `json:"tag,omitempty"`
	// Raise is the update of maxUnavailable that comes before a managed group's roll, or nil. Its Count is the new value.
	Raise *Operation `json:"raise,omitempty"`
}

// Phase is how far an operation is. It is derived, not stored. docs/architecture.md has the diagram.
type Phase string

// The phases.
const (
	// Pending has changed nothing.
	Pending Phase = "pending"
	// InProgress is being carried out by the handler.
	InProgress Phase = "in progress"
	// Requested has been sent to EKS, and the answer is not known.
	Requested Phase = "requested"
	// Updating has been accepted by EKS, and has not been seen to end.
	Updating Phase = "updating"
	// Ended has succeeded or failed.
	Ended Phase = "ended"
)

// Phase derives the phase from the stored fields.
func (o *Operation) Phase() Phase {
	switch {
	case !o.Ended.IsZero():
		return Ended
	case o.UpdateID != "":
		return Updating
	case !o.Called.IsZero():
		return Requested
	case !o.Began.IsZero():
		return InProgress
	default:
		return Pending
	}
}

// Key is the key of the operation's step.
func (o *Operation) Key() plan.StepKey { return plan.StepKey{Object: o.Object, Target: o.To} }

// Begun reports whether the handler has begun to carry out the step itself, and has not finished.
// A nil operation has not begun.
func (o *Operation) Begun() bool { return o != nil && !o.Began.IsZero() && o.Ended.IsZero() }

// Begin starts a step that the handler carries out itself, or starts it again if it has more to do
// after it ended. It reports whether the phase changed.
func (o *Operation) Begin(now time.Time) bool {
	again := o.Phase() == Ended && o.UpdateID == ""
	if !o.Began.IsZero() && !again {
		return false
	}
	o.Began = now
	o.Ended = time.Time{}
	return true
}

// Request notes that EKS is about to be called.
func (o *Operation) Request(now time.Time) { o.Called = now }

// Accept notes the update that EKS started.
func (o *Operation) Accept(updateID string) { o.UpdateID = updateID }

// Retry notes that no update is running under the present token, so the next call gets a new one.
func (o *Operation) Retry() {
	o.UpdateID = ""
	o.Called = time.Time{}
	o.Attempt++
}

// Refuse counts a rejected call, and returns how many there were in a row.
func (o *Operation) Refuse() int {
	o.Refusals++
	return o.Refusals
}

// ForgetRefusals starts that count again.
func (o *Operation) ForgetRefusals() { o.Refusals = 0 }

// Conflict notes a 409, and returns how long they have come without an explanation.
func (o *Operation) Conflict(now time.Time, explained bool) time.Duration {
	// After a longer gap it is another conflict: the run was waiting for something else in between.
	const gap = 5 * time.Minute
	if explained || now.Sub(o.ConflictSeen) > gap {
		o.ConflictSince = now
	}
	o.ConflictSeen = now
	o.Refusals = 0
	return now.Sub(o.ConflictSince)
}

// SeeFailure notes that EKS calls the update failed, and returns how long it has done so.
func (o *Operation) SeeFailure(now time.Time) time.Duration {
	if o.FailedSince.IsZero() {
		o.FailedSince = now
	}
	return now.Sub(o.FailedSince)
}

// Stall notes that the step makes no progress, and returns how long that has lasted.
func (o *Operation) Stall(now time.Time) time.Duration {
	if o.Stalled.IsZero() {
		o.Stalled = now
	}
	return now.Sub(o.Stalled)
}

// Progress ends a stall.
func (o *Operation) Progress() { o.Stalled = time.Time{} }

// LackRoom notes that some pod has no node to go to, and returns how long that has lasted.
func (o *Operation) LackRoom(now time.Time) time.Duration {
	if o.NoRoom.IsZero() {
		o.NoRoom = now
	}
	return now.Sub(o.NoRoom)
}

// FindRoom ends that.
func (o *Operation) FindRoom() { o.NoRoom = time.Time{} }

// SetCount notes a number of nodes, and reports whether that is a change.
func (o *Operation) SetCount(nodes int) bool {
	changed := o.Count != nodes
	o.Count = nodes
	return changed
}

// KeepTag notes the image that a workload has before it is changed.
func (o *Operation) KeepTag(tag string) { o.Tag = tag }

// Find is the run's operation for a step, or nil.
func (r *Run) Find(step plan.Step) *Operation {
	for _, op := range r.Operations {
		if op.Key() == step.Key() {
			return op
		}
	}
	return nil
}

// Operation finds or adds the run's operation for a step.
func (r *Run) Operation(stage string, step plan.Step) *Operation {
	if op := r.Find(step); op != nil {
		return op
	}
	op := &Operation{Object: step.Object, From: step.From, To: step.Target, Kubernetes: step.Kubernetes, Stage: stage}
	r.Operations = append(r.Operations, op)
	return op
}

// Updating lists the operations whose EKS update has not been seen to end.
func (r *Run) Updating() []*Operation { return r.in(Updating) }

// Unconfirmed lists those too whose call may have started an update.
func (r *Run) Unconfirmed() []*Operation { return r.in(Requested, Updating) }

func (r *Run) in(phases ...Phase) []*Operation {
	var found []*Operation
	for _, op := range r.Operations {
		if slices.Contains(phases, op.Phase()) {
			found = append(found, op)
		}
	}
	return found
}

// FailOperation ends an operation that did not reach its target. It may still have changed something.
func (r *Run) FailOperation(op *Operation, now time.Time) {
	op.Ended = now
	r.NoteChange(now)
}

// RequestToken is the token of an operation's call to EKS. A repeated call finds the same update.
func (r *Run) RequestToken(op *Operation) string {
	return Token(r.ID, op.Key().Object.String(), op.To, strconv.Itoa(op.Attempt))
}
