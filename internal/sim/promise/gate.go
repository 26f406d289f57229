package promise

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// CheckGate judges the health gate over a whole journal, since a bake outlasts a stack operation.
// Now is the time at the journal's end.
func CheckGate(entries journal.Entries, now time.Time) []Breach {
	j := &judge{Stretch: Stretch{Entries: entries}, promise: "gate", invocations: journal.All[*journal.Invocation](entries)}
	for _, c := range journal.All[*journal.Change](entries) {
		if c.By != nil && !c.By.RollingBack {
			j.changes = append(j.changes, c)
		}
	}
	j.changesWaitForTheBake()
	j.successWaitsForTheBake(now)
	j.alarmsAreReadFirst()
	return j.breaches
}

func bake(i *journal.Invocation) time.Duration {
	minutes, _ := strconv.Atoi(i.Declared.Map("HealthGate").Text("BakeMinutes")) // None is zero.
	return time.Duration(minutes) * time.Minute
}

// removesOldNode tells the termination of a drained node from that of one which the roll added.
func removesOldNode(c *journal.Change) bool {
	return c.Kind == journal.Instance && c.To != c.After.Version.String()
}

// startsUpdate is a gated change that EKS carries out. Emptying a group only ends a blue/green move.
func startsUpdate(c *journal.Change) bool {
	return c.Kind == journal.ControlPlane || (c.Kind == journal.Nodegroup && !strings.HasPrefix(c.To, "size"))
}

// needsBake reports whether a change has succeeded, and is of a kind that the gate waits after.
func needsBake(c *journal.Change) bool {
	return !c.Ended.IsZero() && !c.Failed && (startsUpdate(c) || c.Kind == journal.Addon || removesOldNode(c))
}

// mustWaitFor reports whether c is gated, and cannot belong to the same batch as the earlier change.
// The journal shows the end of a drain and not its start, so batches can be told apart only if they have one node.
func mustWaitFor(c, earlier *journal.Change) bool {
	if startsUpdate(c) {
		return true
	}
	beginsRoll := c.Kind == journal.LaunchTemplate && !c.Undoes
	if !beginsRoll && !removesOldNode(c) {
		return false
	}
	nodes := c.By.Declared.Map("Nodes")
	oneAtATime := nodes.Text("Surge") == "1" && slices.Contains([]string{"", "1"}, nodes.Text("MaxParallelGroups"))
	return oneAtATime || earlier.Kind == journal.ControlPlane || earlier.Kind == journal.Addon
}

func (j *judge) changesWaitForTheBake() {
	for n, c := range j.changes {
		for _, earlier := range j.changes[:n] {
			if !needsBake(earlier) || earlier.Ended.After(c.Started) || !mustWaitFor(c, earlier) {
				continue
			}
			want := min(bake(c.By), bake(earlier.By))
			if waited := c.Started.Sub(earlier.Ended); waited < want {
				j.breach("%s started %s after %s ended, and the bake is %s", c.Line(), waited, earlier.Line(), want)
			}
		}
	}
}

// successWaitsForTheBake judges the last request, which is the one whose end has a known time.
func (j *judge) successWaitsForTheBake(now time.Time) {
	successes := j.answered(journal.Success)
	if len(successes) == 0 {
		return
	}
	last := successes[len(successes)-1]
	for _, c := range j.changes {
		if waited := now.Sub(c.Ended); needsBake(c) && sameRequest(c.By, last) && !last.RollingBack && waited < bake(c.By) {
			j.breach("the update succeeded %s after %s ended, and the bake is %s", waited, c.Line(), bake(c.By))
		}
	}
}

func (j *judge) alarmsAreReadFirst() {
	read := map[*journal.Invocation]bool{}
	for _, entry := range j.Entries {
		switch e := entry.(type) {
		case *journal.Call:
			if e.Action == "cloudwatch:DescribeAlarms" && e.Error == "" {
				read[e.By] = true
			}
		case *journal.Change:
			if e.By != nil && startsUpdate(e) && e.By.Declared.Map("HealthGate")["Alarms"] != nil && !read[e.By] {
				j.breach("%s started in an invocation that had not read the alarms", e.Line())
			}
		}
	}
}
