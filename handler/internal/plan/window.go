package plan

import (
	"fmt"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/calendar"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// This file fits steps into maintenance windows.

const (
	// LeastRoom is what any step needs of a window: the invocation that starts it must end inside.
	LeastRoom = time.Minute
	// windowLead is the part of a window that may pass before its first step, since the checks run again.
	windowLead = 5 * time.Minute
)

// Interruptible reports whether such a step can be stopped between two nodes.
func (k Kind) Interruptible() bool { return k.Phase() == spec.ScopeNodes && k != ManagedGroup }

// Phase is the value of Approvals that covers such a step.
func (k Kind) Phase() spec.Scope {
	if k == ControlPlane || k == Addon || k == Workload {
		return spec.ScopeControlPlane
	}
	return spec.ScopeNodes
}

// Drifting lists the pools whose nodes Karpenter or Auto Mode will want to replace because of the plan's hops.
func (p Plan) Drifting(s cluster.Snapshot) []cluster.Pool {
	if len(p.Steps(ControlPlane)) == 0 {
		return nil
	}
	if s.NoAccess != "" && s.Cluster.AutoMode {
		return []cluster.Pool{{Name: "of Auto Mode", AutoMode: true}}
	}
	return filter(s.Pools, func(pool cluster.Pool) bool { return pool.Fixed == "" })
}

// Timetable says when steps may start.
type Timetable struct {
	calendar.Calendar
	waivers []string
}

// NewTimetable follows the properties' Schedule.
func NewTimetable(p spec.Properties) Timetable {
	return Timetable{Calendar: calendar.New(p.Schedule), waivers: p.Preflight.Waive}
}

func (t Timetable) tooLong(s Step) bool {
	return !s.Kind.Interruptible() && s.Takes()+windowLead > t.Longest()
}

// Room is how much of a window must be left for a step to start. One that is too long for any window
// gets that far only if it is waived, and then has half of the longest.
func (t Timetable) Room(s Step) time.Duration {
	switch {
	case s.Kind.Interruptible():
		return LeastRoom
	case t.tooLong(s):
		return t.Longest() / 2
	default:
		return s.Takes()
	}
}

// TooLong has a finding for each of the steps that fits no window. The waivers are applied.
func (t Timetable) TooLong(steps []Step) (found finding.List) {
	for _, s := range filter(steps, t.tooLong) {
		object := s.Object.String()
		fix := fmt.Sprintf("give a window of %d hours, ", divideUp(int((s.Takes()+windowLead).Minutes()), 60))
		if s.Kind == ManagedGroup {
			fix += "raise the group's maxUnavailable with Nodes.MaxUnavailable, pair it with a new group in Nodes.BlueGreen, list it in Nodes.Exclude, "
		}
		found.Add(finding.WindowTooShort, finding.Blocker, object,
			fmt.Sprintf("it takes roughly %.0f minutes and cannot be interrupted, and the longest window leaves %.0f", s.Takes().Minutes(), (t.Longest()-windowLead).Minutes()),
			fix+"or let it run past the window's end with "+finding.WindowTooShort.WaiverFor(object)+" in Preflight.Waive")
	}
	return found.Waive(t.waivers)
}

// Forecast is roughly when a plan that is ready at some time starts and ends.
func (t Timetable) Forecast(p Plan, ready time.Time) calendar.Interval {
	if len(p.Stages) == 0 {
		return calendar.Interval{Start: ready, End: ready}
	}
	start := t.Next(ready, t.Room(p.Stages[0].Steps[0])).Start
	at := start
	for _, stage := range p.Stages {
		at = stage.end(at, t.endOfStep)
	}
	return calendar.Interval{Start: start, End: at.Add(p.Baking)}
}

// Takes is roughly how long a plan takes from some time on, with its waits for windows.
func (t Timetable) Takes(p Plan, ready time.Time) time.Duration {
	return t.Forecast(p, ready).End.Sub(ready)
}

func (t Timetable) endOfStep(s Step, ready time.Time) time.Time {
	for left := s.Takes(); ; {
		open := t.Next(ready, t.Room(s))
		if !s.Kind.Interruptible() || left <= open.Length() {
			return open.Start.Add(left)
		}
		left -= open.Length()
		ready = open.End
	}
}
