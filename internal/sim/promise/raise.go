package promise

import (
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
)

// This file has what the promises say of a managed group whose maxUnavailable the handler has raised.

func isRaised(g journal.NodegroupState) bool {
	return slices.ContainsFunc(g.Marks, func(mark string) bool { return strings.HasPrefix(mark, "max-unavailable") })
}

// mayRestore is the one update that a rollback may ask EKS for. Its change, if accepted, shows whether it did restore.
func mayRestore(call *journal.Call) bool {
	before := call.By.Before
	return call.Action == "eks:UpdateNodegroupConfig" && before != nil && isRaised(before.Nodegroups[call.Target])
}

// raisesWithoutSurge is a raise under which several nodes would go before their replacements come.
func raisesWithoutSurge(c *journal.Change) bool {
	return c.Kind == journal.NodegroupConfig && !c.Undoes && strings.HasSuffix(c.To, "MINIMAL")
}

// wasReconfigured reports whether a change of maxUnavailable is due again: it failed, or the group has had another since.
func wasReconfigured(earlier *journal.Change, since []*journal.Change) bool {
	if earlier.Kind != journal.NodegroupConfig {
		return false
	}
	return earlier.Failed || slices.ContainsFunc(since, func(c *journal.Change) bool {
		return c.Kind == earlier.Kind && c.Object == earlier.Object && c.To != earlier.To
	})
}

// raiseMayStay reports whether the group was rolling when the handler last had a chance to restore it, and the handler said so.
func (j *judge) raiseMayStay(group string) bool {
	entries := slices.Concat(j.Earlier, j.Entries)
	for n, entry := range slices.Backward(entries) {
		i, isInvocation := entry.(*journal.Invocation)
		if !isInvocation || i.Action == journal.Read || i.Abandoned || i.Reply == nil || i.Before == nil {
			continue
		}
		text := group + " keeps maxUnavailable"
		told := strings.Contains(i.Reply.Message+i.Reply.Model.Text("Message"), text)
		// A Delete has no Message.
		logged := i.Action == journal.Delete && entries[n:].Count(pattern.Words("log *"+text+"*")) > 0
		return i.Before.Nodegroups[group].Status == "UPDATING" && (told || logged)
	}
	return false
}

// hasIdleRaise does not count a group that EKS is updating.
func hasIdleRaise(c *journal.Cluster) bool {
	if c == nil {
		return false
	}
	for _, g := range c.Nodegroups {
		if isRaised(g) && g.Status == "ACTIVE" {
			return true
		}
	}
	return false
}
