package promise

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// patience is longer than any wait for a lease, for a silent run to expire, or for an instance.
const patience = 10 * time.Minute

// phaseOf is empty for a change that takes something back, or ends a drain or a blue/green move.
func phaseOf(c *journal.Change) string {
	endsMove := c.To == "emptied" || (c.Kind == journal.Nodegroup && c.To == "size 0")
	switch {
	case c.Undoes, endsMove, c.Kind == journal.Instance:
		return ""
	case c.Kind == journal.ControlPlane, c.Kind == journal.Addon:
		return controlPlanePhase
	}
	return nodesPhase
}

func (j *judge) nothingStartsUnpermitted() {
	started := func(e journal.Entry, by *journal.Invocation, phase string) {
		if by == nil || phase == "" {
			return
		}
		if why := j.forbids(by, phase); why != "" {
			j.breach("%q came %s", e.Line(), why)
		}
	}
	for _, c := range j.changes {
		started(c, c.By, phaseOf(c))
	}
	for _, c := range journal.All[*journal.Cordon](j.Entries) {
		if !c.Surge {
			started(c, c.By, nodesPhase)
		}
	}
}

// onlyWorkWaits finds requests that stand idle behind a closed gate, although they have no step left to start.
func (j *judge) onlyWorkWaits() {
	reported := map[*journal.Invocation]bool{}
	for _, i := range j.invocations {
		why := cmp.Or(j.forbids(i, controlPlanePhase), j.forbids(i, nodesPhase))
		if why == "" || i.Abandoned || reported[j.first(i)] || j.idle(i) <= patience {
			continue
		}
		if what := j.mustNotWait(i); what != "" {
			reported[j.first(i)] = true
			j.breach("%s waited for more than %s, %s", what, patience, why)
		}
	}
}

// mustNotWait names what an invocation is part of, or is empty if that may wait.
func (j *judge) mustNotWait(i *journal.Invocation) string {
	switch {
	case i.RollingBack:
		return "a rollback"
	case i.Action == journal.Delete:
		return "a Delete"
	case !j.asksForWork(j.first(i)):
		return "an update with no work"
	case j.RealKubernetes || j.OthersChanged:
		return "" // The journal may lack its work, and pods may keep its surge.
	case j.hasNothingLeft(i):
		return "an update with no work left"
	case hasIdleSurge(i.After) && j.longForbidden(i, nodesPhase):
		return "the removal of an empty surge"
	case hasIdleRaise(i.After) && j.longForbidden(i, nodesPhase):
		return "the undo of a raised maxUnavailable"
	}
	return ""
}

// longForbidden reports whether a phase was forbidden to i, and to every invocation of the minutes before it.
func (j *judge) longForbidden(i *journal.Invocation, phase string) bool {
	for _, earlier := range slices.Backward(j.invocations[:slices.Index(j.invocations, i)+1]) {
		if j.forbids(earlier, phase) == "" {
			return false
		}
		if i.Started.Sub(earlier.Started) > patience {
			return true
		}
	}
	return false
}

// hasIdleSurge does not count a surge that is still joining, which is work that has begun.
func hasIdleSurge(c *journal.Cluster) bool {
	if c == nil {
		return false
	}
	for _, g := range c.ScalingGroups {
		if g.Added > 0 && !g.Joining {
			return true
		}
	}
	return false
}

// hasNothingLeft reports whether i's request became Complete with no further step, and had no other gate to wait for.
func (j *judge) hasNothingLeft(i *journal.Invocation) bool {
	if i.Declared["HealthGate"] != nil || i.Declared["Fleet"] != nil {
		return false
	}
	complete := slices.ContainsFunc(j.answered(journal.Success), func(last *journal.Invocation) bool {
		// Someone else's hop is waited out, and is not in the journal.
		sameVersion := i.Before != nil && last.After != nil && i.Before.Version == last.After.Version
		return sameRequest(last, i) && last.Reply.Model.Text("Status") == "Complete" && sameVersion
	})
	// An add-on whose update failed is given time to recover.
	goesOn := slices.ContainsFunc(j.changes, func(c *journal.Change) bool {
		return sameRequest(c.By, i) && (c.Failed || !c.Started.Before(i.Started))
	})
	return complete && !goesOn
}

// idle is how long i's request has had no change, fault or kill to wait for.
func (j *judge) idle(i *journal.Invocation) time.Duration {
	since := j.first(i).Started
	busy := func(from, until time.Time) {
		if !from.After(i.Started) && until.After(since) {
			since = until
		}
	}
	for _, c := range slices.Concat(journal.All[*journal.Change](j.Earlier), j.changes) {
		busy(c.Started, cmp.Or(c.Ended, i.Started))
	}
	for _, other := range j.invocations {
		if other.Killed {
			busy(other.Started, other.Started)
		}
	}
	for call := range j.Faulted {
		if call.By != nil && !onlyReports(call) {
			busy(call.By.Started, call.By.Started)
		}
	}
	return i.Started.Sub(since)
}

// onlyReports is a call whose failure must hinder nothing.
func onlyReports(c *journal.Call) bool {
	return strings.HasPrefix(c.Action, "logs:") || strings.HasPrefix(c.Action, "events:")
}
