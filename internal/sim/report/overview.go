package report

import (
	"cmp"
	"fmt"
	"strings"
)

// This file has the sentences of a report's first screen. They are the same in text, Markdown and HTML.

const (
	awsOnly       = "Only the AWS side was rehearsed. Workloads were not checked."
	notShownTitle = "What this rehearsal cannot show"

	rollbackComplete = "UPDATE_ROLLBACK_COMPLETE"
)

// fact is a labelled line under the verdict.
type fact struct {
	Label string
	Text  string
}

func (r *Report) title() string {
	return fmt.Sprintf("Rehearsal of cluster %s: %s → %s", short(r.Cluster), short(r.From), short(r.To))
}

func (r *Report) verdict() string {
	return strings.ToUpper(short(string(r.Verdict)))
}

// figures are the upgrade's cost.
func (r *Report) figures() []fact {
	up := r.Upgrade
	nodes := fmt.Sprintf("%d, with at most %d extra at a time", up.NodesReplaced, up.PeakExtraNodes)
	if up.PeakExtraNodes == 0 {
		nodes = fmt.Sprintf("%d, with no extra node", up.NodesReplaced)
	}
	return []fact{{"Duration", span(up.Duration) + " of simulated time"}, {"Nodes replaced", nodes}}
}

// outcomes are how the stack, the workloads and the rollback came through.
func (r *Report) outcomes() []fact {
	var facts []fact
	if r.Fault != "" {
		facts = append(facts, fact{"Fault", r.Fault})
	}
	facts = append(facts, fact{"Rollback", r.rollbackOutcome()})
	facts = append(facts, r.Upgrade.outcomes()...)
	if len(r.Findings) > 0 {
		facts = append(facts, fact{"Findings", countFindings(r.Findings)})
	}
	return facts
}

func (p *Play) outcomes() []fact {
	stack := p.StackStatus
	if p.Version != "" {
		stack += ", with the control plane on " + p.Version
	}
	facts := []fact{{"Stack", stack}}
	switch {
	case p.Status != "" && p.Message != "":
		facts = append(facts, fact{"Status", p.Status + ": " + p.Message})
	case p.Status != "" || p.Message != "":
		facts = append(facts, fact{"Status", cmp.Or(p.Status, p.Message)})
	}
	if len(p.Workloads) > 0 {
		facts = append(facts, fact{"Workloads", countWorkloads(p.Workloads)})
	}
	return facts
}

func (r *Report) rollbackOutcome() string {
	switch {
	case r.Rollback != nil:
		return r.Rollback.rollbackOutcome() + " (tested with a failure after the upgrade)"
	case strings.Contains(r.Upgrade.StackStatus, "ROLLBACK"):
		return r.Upgrade.rollbackOutcome()
	default:
		return "not rehearsed"
	}
}

func (p *Play) rollbackOutcome() string {
	switch {
	case p.StackStatus != rollbackComplete:
		return "does not complete, and ends in " + p.StackStatus
	case p.Version == "":
		return "completes in " + span(p.Duration-p.RolledBackAt)
	default:
		return fmt.Sprintf("completes in %s and leaves the control plane on %s", span(p.Duration-p.RolledBackAt), p.Version)
	}
}

func countWorkloads(workloads []Workload) string {
	var moved, down, lacking int
	for _, w := range workloads {
		if w.Moves > 0 {
			moved++
		}
		if w.wentDown() {
			down++
		}
		if w.lacksPods() {
			lacking++
		}
	}
	text := fmt.Sprintf("%d of %d moved", moved, len(workloads))
	if down > 0 {
		text += fmt.Sprintf(", %d had no Ready pod for a time", down)
	} else {
		text += ", none lost all its Ready pods"
	}
	if lacking > 0 {
		text += fmt.Sprintf(", %d ended with fewer Ready pods", lacking)
	}
	return text
}

func (w Workload) wentDown() bool {
	return w.ReadyBefore > 0 && w.FewestReady == 0
}

func (w Workload) lacksPods() bool {
	return w.ReadyAfter < w.ReadyBefore
}

// provenance says what the rehearsal ran on.
func (r *Report) provenance() string {
	text := "The cluster was captured"
	if r.Stack != "" {
		text = fmt.Sprintf("The cluster and its stack %s were captured", short(r.Stack))
	}
	text += r.CapturedAt.UTC().Format(" on 2006-01-02 at 15:04 UTC.")
	if r.Kubernetes != "" {
		text += fmt.Sprintf(" Workloads ran on a local Kubernetes %s.", short(r.Kubernetes))
	}
	return text + " All times are simulated, and count from the start of the deploy."
}
