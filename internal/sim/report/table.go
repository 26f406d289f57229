package report

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	maxWorkloads = 30
	maxFailures  = 10

	allElsewhere = "The JSON and HTML reports have them all."
)

// table is a section of a report. Its text is not yet escaped.
type table struct {
	Title  string
	Header []string
	Rows   [][]string
	// More counts the rows that were left out, or is empty.
	More string
}

// limit keeps the first rows.
func (t table) limit(rows int) table {
	if len(t.Rows) > rows {
		t.More = fmt.Sprintf("And %d more. %s", len(t.Rows)-rows, allElsewhere)
		t.Rows = t.Rows[:rows]
	}
	return t
}

// failures are the failed events of one play.
type failures struct {
	Title  string
	Events []Failure
}

// failures leaves out a rollback that completes: its failure is the one that the rehearsal added.
func (r *Report) failures() []failures {
	var plays []failures
	if len(r.Upgrade.Failures) > 0 {
		plays = append(plays, failures{"Failures", r.Upgrade.Failures})
	}
	rollbackFailed := r.Rollback != nil && r.Rollback.StackStatus != rollbackComplete
	if rollbackFailed && len(r.Rollback.Failures) > 0 {
		plays = append(plays, failures{"Failures in the rehearsal of the rollback", r.Rollback.Failures})
	}
	return plays
}

func failureTable(play failures) table {
	t := table{Title: play.Title, Header: []string{"At", "Resource", "Status", "Reason"}}
	for _, f := range play.Events {
		t.Rows = append(t.Rows, []string{moment(f.At), f.Resource, f.Status, f.Reason})
	}
	return t
}

func findingTable(findings []Finding) table {
	t := table{Title: "Findings", Header: []string{"Severity", "Code", "Object", "Finding", "Fix"}}
	for _, f := range findings {
		t.Rows = append(t.Rows, []string{f.Severity, f.Code, f.Object, f.Problem, f.Fix})
	}
	return t
}

func stepTable(steps []Step) table {
	t := table{Title: "Steps", Header: []string{"Start", "Object", "To", "Takes"}}
	for _, s := range steps {
		t.Rows = append(t.Rows, []string{moment(s.Start), s.object(), s.To, s.takes()})
	}
	return t
}

func (s Step) object() string {
	return string(s.Kind) + " " + s.Name
}

func (s Step) takes() string {
	if s.Failed {
		return "FAILED after " + span(s.End-s.Start)
	}
	return span(s.End - s.Start)
}

func workloadTable(workloads []Workload) table {
	t := table{Title: "Workloads, worst first", Header: []string{"Workload", "Fewest Ready", "Moves", "Impact"}}
	for _, w := range workloads {
		fewest := fmt.Sprintf("%d of %d", w.FewestReady, w.Replicas)
		t.Rows = append(t.Rows, []string{w.object(), fewest, strconv.Itoa(w.Moves), w.impact()})
	}
	return t
}

func (w Workload) object() string {
	return w.Kind + " " + w.Namespace + "/" + w.Name
}

// impact is empty for a workload that was whole at the start and the end, and always had a Ready pod.
func (w Workload) impact() string {
	var parts []string
	if w.wentDown() {
		parts = append(parts, "no Ready pod for "+span(w.Down))
	}
	if w.lacksPods() {
		parts = append(parts, fmt.Sprintf("only %d Ready at the end", w.ReadyAfter))
	}
	if w.ReadyBefore < w.Replicas {
		parts = append(parts, fmt.Sprintf("had %d Ready at the start", w.ReadyBefore))
	}
	return strings.Join(parts, "; ")
}

func nodeTable(nodes []Node) table {
	t := table{Title: "Nodes", Header: []string{"Node", "Group", "Zone", "Kubelet", "Launched", "Joined", "Cordoned", "Terminated"}}
	for _, n := range nodes {
		row := []string{n.Name, n.Group, n.Zone, n.Kubelet}
		for _, at := range n.moments() {
			cell := "-"
			if at != nil {
				cell = moment(*at)
			}
			row = append(row, cell)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (n Node) moments() []*Seconds {
	return []*Seconds{n.Launched, n.Joined, n.Cordoned, n.Terminated}
}
