package promise_test

import (
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/promise"
)

const raisedMark = "max-unavailable 4 DEFAULT"

func withGroup(status string, marks ...string) *journal.Cluster {
	return &journal.Cluster{Version: 33, Nodegroups: map[string]journal.NodegroupState{"web": {Version: 33, Status: status, Marks: marks}}}
}

func TestARollbackMayOnlyRestoreARaise(t *testing.T) {
	const configure = "eks:UpdateNodegroupConfig"
	for name, c := range map[string]struct {
		action, mark   string
		undoes, broken bool
	}{
		"the restore":         {action: configure, mark: raisedMark, undoes: true},
		"another value":       {action: configure, mark: raisedMark, broken: true},
		"a group without one": {action: configure, mark: "tag eks-upgrade/max-unavailable", undoes: true, broken: true},
		"a roll":              {action: "eks:UpdateNodegroupVersion", mark: raisedMark, undoes: true, broken: true},
	} {
		rollback := &journal.Invocation{RollingBack: true, Before: withGroup("ACTIVE", c.mark)}
		entries := journal.Entries{
			rollback,
			&journal.Call{By: rollback, Action: c.action, Target: "web"},
			&journal.Change{By: rollback, Kind: journal.NodegroupConfig, Name: "web", Undoes: c.undoes},
		}
		if breaches := promise.Check(promise.Stretch{Entries: entries}); breaks(breaches, "P2") != c.broken {
			t.Errorf("%s: the breaches are %v", name, breaches)
		}
	}
}

func TestARaiseMayStayOnlyOnARollingGroupAndIfThatIsSaid(t *testing.T) {
	const told = "Node group web keeps maxUnavailable 4 instead of 1."
	for name, c := range map[string]struct {
		status, mark, message string
		raising, broken       bool
	}{
		"rolling, and told":   {status: "UPDATING", mark: raisedMark, message: told},
		"rolling, in silence": {status: "UPDATING", mark: raisedMark, broken: true},
		"at rest, and told":   {status: "ACTIVE", mark: raisedMark, message: told, broken: true},
		"only the tag":        {status: "ACTIVE", mark: "tag eks-upgrade/max-unavailable", broken: true},
		"still to come":       {status: "ACTIVE", raising: true, broken: true},
	} {
		live := withGroup(c.status)
		if c.mark != "" {
			live = withGroup(c.status, c.mark)
		}
		last := &journal.Invocation{Action: journal.Update, Before: live, After: live, Reply: &journal.Reply{Status: journal.Failed, Message: c.message}}
		entries := journal.Entries{last}
		if c.raising {
			entries = append(entries, &journal.Change{By: last, Kind: journal.NodegroupConfig})
		}
		if breaches := promise.Check(promise.Stretch{Entries: entries, Final: live}); breaks(breaches, "P6") != c.broken {
			t.Errorf("%s: the breaches are %v", name, breaches)
		}
	}
}

func TestARaiseWaitsForAPauseAndItsUndoDoesNot(t *testing.T) {
	for _, undoes := range []bool{false, true} {
		i := raise(t, "", time.Time{})
		entries := journal.Entries{journal.Pause{Cluster: "shop"}, i, &journal.Change{By: i, Kind: journal.NodegroupConfig, Undoes: undoes}}
		if breaches := promise.Check(promise.Stretch{Entries: entries}); breaks(breaches, "P11") == undoes {
			t.Errorf("undoes: %t, and the breaches are %v", undoes, breaches)
		}
	}
}
