package promise

import (
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// The phases that the property Approvals can name.
const (
	controlPlanePhase = "ControlPlane"
	nodesPhase        = "Nodes"
)

// permit is what people had said when an invocation started.
type permit struct {
	paused   bool
	approved []string
}

// permits replays pauses and approvals. An approval goes to the stack operation that last worked on its cluster.
func permits(entries journal.Entries) map[*journal.Invocation]permit {
	type run struct{ cluster, operation string }
	var (
		found    = map[*journal.Invocation]permit{}
		paused   = map[string]bool{}
		latest   = map[string]run{}
		approved = map[run][]string{}
	)
	for _, entry := range entries {
		switch e := entry.(type) {
		case journal.Pause:
			paused[e.Cluster] = true
		case journal.Resume:
			paused[e.Cluster] = false
		case journal.RecordsLost:
			clear(paused)
		case journal.Approval:
			approved[latest[e.Cluster]] = slices.Concat(approved[latest[e.Cluster]], e.Phases)
		case *journal.Invocation:
			r := run{e.Declared.Text("ClusterName"), e.Operation}
			if e.Action != journal.Read && !e.Abandoned {
				latest[r.cluster] = r
			}
			found[e] = permit{paused: paused[r.cluster], approved: approved[r]}
		}
	}
	return found
}

// forbids says why an invocation may start nothing of a phase, or is empty.
func (j *judge) forbids(i *journal.Invocation, phase string) string {
	if j.permits[i].paused {
		return "while paused"
	}
	needsApproval := slices.Contains(i.Declared.Texts("Approvals"), phase)
	if needsApproval && !slices.Contains(j.permits[i].approved, phase) {
		return "without the approval of " + phase
	}
	s, err := readSchedule(i.Declared.Map("Schedule"))
	if err != nil {
		return "under a Schedule that cannot be read (" + err.Error() + ")"
	}
	// The handler's clock runs on while it works, so a window may open within an invocation.
	if s.forbids(i.Started.Add(i.Took)) == "" {
		return ""
	}
	return s.forbids(i.Started)
}
