package incluster

import (
	"context"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// Verdict is what a user finds after one stack update.
type Verdict struct {
	lab.Report
	// Entries are the update's part of the journal.
	Entries journal.Entries
	// Stack is the stack's status.
	Stack string
	// Reason is why the resource failed, and Message is its attribute after its last success.
	Reason, Message string
	// Unready names the workloads that lacked a Ready pod when the resource last reported success.
	Unready []string
}

// Judge plays a step that updates the stack, as [Cluster.Play] does, and watches it from outside.
func (c *Cluster) Judge(source string) Verdict {
	c.t.Helper()
	var v Verdict
	watcher := c.Watch(c.t, Handler)
	from := len(c.Journal.Entries)
	playing := true
	c.Journal.Watch(func(e journal.Entry) {
		// CloudFormation reads the resource as soon as the handler has answered.
		if playing && e.Line() == "invoke Upgrade "+journal.Read {
			var err error
			if v.Unready, err = c.Unready(context.Background()); err != nil {
				c.t.Error(err)
			}
		}
	})
	c.Play(source)
	playing = false

	v.Report = watcher.Report(c.t)
	v.Entries = c.Journal.Entries[from:]
	v.Stack = c.Stacks.Stack("shop").Status
	for _, event := range journal.All[journal.Event](v.Entries) {
		if event.Resource != "" && strings.HasSuffix(event.Status, "_FAILED") {
			v.Reason += event.Reason
		}
	}
	for _, i := range journal.All[*journal.Invocation](v.Entries) {
		if i.Action == journal.Update && i.Reply != nil && i.Reply.Status == journal.Success {
			v.Message = i.Reply.Model.Text("Message")
		}
	}
	return v
}

// Succeeded reports whether the stack is green.
func (v Verdict) Succeeded() bool { return v.Stack == "UPDATE_COMPLETE" }

// Untouched reports whether nothing was changed in AWS, and no node or pod was disturbed.
func (v Verdict) Untouched() bool {
	return len(journal.All[*journal.Change](v.Entries))+len(v.Evictions)+len(v.Deletions)+v.MostCordoned == 0
}

// Harm lists the report's violations. A pod that moves twice is none: with no surge it has to.
func (v Verdict) Harm() []string {
	report := v.Report
	report.Evictions = nil
	return report.Violations()
}
