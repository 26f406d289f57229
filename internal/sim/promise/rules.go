package promise

import (
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// version reads a Version property in any of its spellings. An invalid one is zero.
func version(properties template.Map) minor.Version {
	parts := strings.Split(strings.TrimPrefix(strings.TrimSpace(properties.Text("Version")), "v"), ".")
	v, _ := minor.Parse(strings.Join(parts[:min(2, len(parts))], "."))
	return v
}

func (j *judge) runningVersionSucceeds() {
	for _, call := range journal.All[*journal.Call](j.Entries) {
		i := call.By
		if call.Action == "eks:UpdateClusterVersion" && call.Error == "InvalidParameterException" &&
			slices.Contains(j.answered(journal.Failed), i) && i.Before.Version == version(i.Declared) {
			j.breach("%s failed by asking EKS for %s, which ran already", i.Line(), i.Before.Version)
		}
	}
}

func (j *judge) rollbackSucceeds() {
	for _, i := range j.answered(journal.Failed) {
		if i.RollingBack {
			j.breach("%s failed in a rollback: %s", i.Line(), i.Reply.Message)
		}
	}
	for _, call := range journal.All[*journal.Call](j.Entries) {
		if call.By == nil || !call.By.RollingBack {
			continue
		}
		if strings.HasPrefix(call.Action, "eks:Update") && !mayRestore(call) {
			j.breach("%s was called in a rollback", call.Line())
		}
	}
	for _, c := range j.changes {
		if c.By.RollingBack && !c.Undoes {
			j.breach("%s was started in a rollback", c.Line())
		}
	}
}

func (j *judge) nothingRollsUnasked() {
	for _, c := range j.changes {
		if !c.Undoes && !j.asksForWork(j.first(c.By)) {
			j.breach("%s was started by %s, which asked for no work", c.Line(), c.By.Line())
		}
	}
}

// first is the invocation that began the request which i belongs to.
func (j *judge) first(i *journal.Invocation) *journal.Invocation {
	for _, other := range j.invocations {
		if other.Operation == i.Operation && other.Resource == i.Resource {
			return other
		}
	}
	return i
}

func (j *judge) asksForWork(i *journal.Invocation) bool {
	if i.Before == nil || i.Resumes {
		return true
	}
	if i.Action == journal.Create && (version(i.Declared) > i.Before.Version || j.Count("log *chain goes on*") > 0) {
		return true
	}
	changed := func(name string) bool { return !template.Equal(i.Declared[name], i.Previous[name]) }
	// To revert drift asks for an upgrade, but never for a downgrade.
	newVersion := version(i.Declared) != version(i.Previous) && (!i.OnlyDrift || version(i.Declared) > version(i.Previous))
	return i.Action == journal.Update &&
		(newVersion || slices.ContainsFunc([]string{"NodeRefresh", "Addons", "Nodes", "OnLowerVersion"}, changed))
}

func (j *judge) noChangeTwice() {
	for n, c := range j.changes {
		for m, earlier := range j.changes[:n] {
			same := c.By.Operation == earlier.By.Operation && c.Object == earlier.Object && c.Line() == earlier.Line()
			if same && !j.wasGivenBack(earlier, c) && !wasReconfigured(earlier, j.changes[m:n]) {
				j.breach("%s was made twice", c.Line())
			}
		}
	}
}

// wasGivenBack reports whether a run deleted a launch template version, and had to wait before it made it again.
func (j *judge) wasGivenBack(earlier, again *journal.Change) bool {
	return earlier.Deleted && slices.ContainsFunc(j.invocations, func(i *journal.Invocation) bool {
		between := i.Started.After(earlier.Started) && i.Started.Before(again.Started)
		return between && j.forbids(i, nodesPhase) != ""
	})
}

func (j *judge) budgetsHold() {
	for _, c := range j.changes {
		if c.Kind == journal.Nodegroup && c.Forced && !strings.EqualFold(c.By.Declared.Map("Nodes").Text("Force"), "true") {
			j.breach("%s was forced, unasked", c.Line())
		}
		if raisesWithoutSurge(c) {
			j.breach("%s lets several nodes go before their replacements come", c.Line())
		}
		if c.Undrained {
			j.breach("%s took away a node that was not drained", c.Line())
		}
		// Others may have taken the replacement away, or asked for more, a moment before.
		if noSurge := strings.Contains(template.Format(c.By.Declared["Nodes"]), `"Surge":"0"`); c.Unreplaced && !noSurge && !j.OthersChanged {
			j.breach("%s took away a node whose replacement was not Ready", c.Line())
		}
	}
}

func (j *judge) nothingIsLeft() {
	if j.Final == nil {
		return
	}
	told := func(text string) bool {
		return slices.ContainsFunc(j.invocations, func(i *journal.Invocation) bool {
			return i.Reply != nil && strings.Contains(i.Reply.Message+i.Reply.Model.Text("Message"), text)
		})
	}
	if j.disturbed() && (told("may be left") || j.Count("invoke * DELETE") > 0 && j.Count("log *may be left*") > 0) {
		return
	}
	marks := j.Marks
	for name, g := range j.Final.ScalingGroups {
		marks = append(marks, g.Marks...)
		if stays := g.Added > 0 && g.Max == max(g.Desired, g.Max-g.Lifted) && told(name+" keeps"); !stays && (g.Added != 0 || g.Lifted > 0 && g.Max > g.Desired || g.Lifted < 0) {
			j.breach("group %s is left with its capacity changed by %d and its maximum by %d", name, g.Added, g.Lifted)
		}
	}
	for name, g := range j.Final.Nodegroups {
		if len(g.Marks) > 0 && !j.raiseMayStay(name) {
			j.breach("node group %s is left with %v", name, g.Marks)
		}
	}
	for _, c := range j.changes {
		if c.Kind == journal.NodegroupConfig && !c.Undoes && c.Ended.IsZero() {
			j.breach("%s is left under way", c.Line())
		}
	}
	if len(marks) > 0 {
		j.breach("these are left: %v", marks)
	}
}

func (j *judge) deleteIsHarmless() {
	for _, i := range j.answered(journal.Failed) {
		if i.Action == journal.Delete {
			j.breach("%s failed: %s", i.Line(), i.Reply.Message)
		}
	}
	for _, c := range j.changes {
		if c.By.Action == journal.Delete && !c.Undoes {
			j.breach("%s was started by a Delete", c.Line())
		}
	}
}

func (j *judge) refusalsComeFirst() {
	calls := journal.All[*journal.Call](j.Entries)
	for _, i := range j.answered(journal.Failed) {
		move := slices.IndexFunc(j.Entries, func(e journal.Entry) bool {
			c, ok := e.(*journal.Change)
			return ok && c.Kind == journal.ControlPlane && sameRequest(c.By, i)
		})
		own := callsBy(calls, func(by *journal.Invocation) bool { return by == i })
		refused := i.Reply.ErrorCode == "InvalidRequest" || slices.ContainsFunc(own, func(c *journal.Call) bool {
			return c.Writes && c.Error == "InvalidParameterException" && c.Action != "eks:UpdateClusterVersion"
		})
		if move < 0 || !refused || j.OthersChanged {
			continue
		}
		// A fault excuses the refusal only if it hid something from the checks, or from the invocation that refused.
		checks := callsBy(journal.All[*journal.Call](j.Entries[:move]), func(by *journal.Invocation) bool { return sameRequest(by, i) })
		checks = slices.DeleteFunc(checks, func(c *journal.Call) bool { return c.Writes })
		if !j.unanswered(checks) && !j.unanswered(own) {
			j.breach("this came after the control plane had moved: %s", i.Reply.Message)
		}
	}
}

func sameRequest(a, b *journal.Invocation) bool {
	return a != nil && a.Operation == b.Operation && a.Resource == b.Resource
}

func callsBy(calls []*journal.Call, wanted func(*journal.Invocation) bool) (found []*journal.Call) {
	for _, c := range calls {
		if wanted(c.By) {
			found = append(found, c)
		}
	}
	return found
}

// unanswered reports whether a fault struck one of the calls, and no later try got through. The log and events do not count.
func (j *judge) unanswered(calls []*journal.Call) bool {
	lastFailed := map[string]bool{}
	for _, c := range calls {
		lastFailed[c.Line()] = j.Faulted[c] && !onlyReports(c)
	}
	return slices.Contains(slices.Collect(maps.Values(lastFailed)), true)
}

func (j *judge) successIsTrue() {
	for _, i := range j.answered(journal.Success) {
		model, live := i.Reply.Model, i.After
		status := model.Text("Status")
		if i.Action == journal.Delete || status == "Unknown" {
			continue
		}
		if live == nil {
			j.breach("%s says %s of a cluster that does not exist", i.Line(), status)
			continue
		}
		reported := version(template.Map{"Version": model["CurrentVersion"]})
		if reported != live.Version && reported != live.Stale {
			j.breach("%s says %s while %s runs", i.Line(), reported, live.Version)
		}
		if i.Action != journal.Read && (status == "Held") != (reported > version(i.Declared)) {
			j.breach("%s says %s with %s running and Version %s", i.Line(), status, reported, version(i.Declared))
		}
		if lag := lagging(live, model.Text("Scope")); status == "Complete" && reported == live.Version && lag != "" {
			j.breach("%s says Complete while %s lags", i.Line(), lag)
		}
	}
}

func lagging(live *journal.Cluster, scope string) string {
	for name, a := range live.Addons {
		if scope != "Nodes" && !a.Compatible && a.Status != "DELETING" {
			return "add-on " + name
		}
	}
	for name, g := range live.Nodegroups {
		if scope != "ControlPlane" && g.Version < live.Version && g.Status != "DELETING" && g.Size > 0 {
			return "node group " + name
		}
	}
	for name, g := range live.ScalingGroups {
		if scope != "ControlPlane" && g.Lowest != 0 && g.Lowest < live.Version {
			return "group " + name
		}
	}
	return ""
}
