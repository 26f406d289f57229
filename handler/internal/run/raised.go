package run

import (
	"fmt"
	"strconv"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// Raised is a managed group that may have a raised maxUnavailable. What to restore is in the group's
// tag: this only spares an undo a read of every group.
type Raised struct {
	// Before and To are set once an undo has had to leave the raise, because the group was rolling.
	Before string `json:"before,omitempty"`
	To     int    `json:"to,omitempty"`
}

// Describe says what stays, for the resource's Message.
func (r Raised) Describe(group string) string {
	return fmt.Sprintf("Node group %s keeps maxUnavailable %d instead of %s, since EKS refused to change that while the group was rolling: "+
		"the next deploy or `eks-upgrade cleanup` restores it after the roll", group, r.To, r.Before)
}

// ExpectRaise notes that a group has, or is about to get, the tag of a raise.
func (s *State) ExpectRaise(group string) {
	if _, known := s.Raised[group]; !known {
		s.setRaised(group, Raised{})
	}
}

// SeeRaises notes the groups that have that tag. The state may have been lost since they got it.
func (s *State) SeeRaises(groups []cluster.ManagedGroup) {
	for _, g := range groups {
		if g.RaiseTag != "" {
			s.ExpectRaise(g.Name)
		}
	}
}

// LeaveRaise notes a raise that cannot be undone while its group rolls.
func (s *State) LeaveRaise(group string, raise cluster.Raise) {
	s.setRaised(group, Raised{Before: raise.Before.String(), To: raise.To})
}

// TakeBackRaise notes that a raise is being undone. A roll that has yet to start needs a new one, with a new token.
func (s *State) TakeBackRaise(group string) {
	s.setRaised(group, Raised{})
	for _, record := range s.All() {
		if record.Run == nil {
			continue
		}
		for _, op := range record.Run.in(Pending) {
			if op.Name == group {
				op.DropRaise()
			}
		}
	}
}

// ForgetRaise notes that a group has no such tag.
func (s *State) ForgetRaise(group string) { delete(s.Raised, group) }

func (s *State) setRaised(group string, raised Raised) {
	if s.Raised == nil {
		s.Raised = map[string]Raised{}
	}
	s.Raised[group] = raised
}

// BeginRaise gives a roll the operation that raises its group's maxUnavailable first. That has no events.
func (o *Operation) BeginRaise(to int) {
	o.Raise = &Operation{
		Object:    plan.Object{Kind: plan.ManagedGroup, Name: o.Name},
		To:        "maxUnavailable " + strconv.Itoa(to),
		Count:     to,
		Attempt:   o.Attempt,
		Announced: true,
	}
}

// DropRaise forgets that operation. The next one shares no token with it.
func (o *Operation) DropRaise() {
	if o.Raise != nil {
		o.Attempt = max(o.Attempt, o.Raise.Attempt) + 1
		o.Raise = nil
	}
}

// EndRaise notes that the raise has succeeded. It replaced no node, so no bake follows it.
func (o *Operation) EndRaise(now time.Time) { o.Raise.Ended = now }

// Raising reports whether EKS may be at work on the roll's raise. A nil operation has none.
func (o *Operation) Raising() bool {
	return o != nil && o.Raise != nil && (o.Raise.Phase() == Requested || o.Raise.Phase() == Updating)
}
