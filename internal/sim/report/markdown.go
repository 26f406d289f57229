package report

import (
	"fmt"
	"slices"
	"strings"
)

func (r *Report) markdown() string {
	var out markdownWriter
	fmt.Fprintf(&out.content, "### %s\n", escapeMarkdown(r.title()))
	fmt.Fprintf(&out.content, "\n**%s:** %s\n", escapeMarkdown(r.verdict()), escapeMarkdown(r.Summary))
	if r.Kubernetes == "" {
		fmt.Fprintf(&out.content, "\n> **%s**\n", awsOnly)
	}
	out.facts(slices.Concat(r.figures(), r.outcomes()))
	for _, play := range r.failures() {
		out.table(failureTable(play).limit(maxFailures))
	}
	shown, more := shortFindings(r.Findings)
	out.table(findingTable(shown))
	out.paragraph(more)
	out.table(stepTable(r.Upgrade.Steps))
	out.table(workloadTable(r.Upgrade.Workloads).limit(maxWorkloads))
	out.list(notShownTitle, r.NotShown)
	out.paragraph(r.provenance())
	return out.content.String()
}

// markdownWriter escapes all that its methods are given.
type markdownWriter struct {
	content strings.Builder
}

func (w *markdownWriter) heading(title string) {
	fmt.Fprintf(&w.content, "\n#### %s\n\n", escapeMarkdown(title))
}

func (w *markdownWriter) paragraph(text string) {
	if text != "" {
		fmt.Fprintf(&w.content, "\n%s\n", escapeMarkdown(text))
	}
}

func (w *markdownWriter) facts(facts []fact) {
	w.content.WriteString("\n")
	for _, f := range facts {
		fmt.Fprintf(&w.content, "- **%s:** %s\n", escapeMarkdown(f.Label), escapeMarkdown(f.Text))
	}
}

func (w *markdownWriter) table(t table) {
	if len(t.Rows) == 0 {
		return
	}
	w.heading(t.Title)
	w.row(t.Header)
	w.content.WriteString(strings.Repeat("|---", len(t.Header)) + "|\n")
	for _, row := range t.Rows {
		w.row(row)
	}
	w.paragraph(t.More)
}

func (w *markdownWriter) row(cells []string) {
	for _, cell := range cells {
		fmt.Fprintf(&w.content, "| %s ", escapeMarkdown(cell))
	}
	w.content.WriteString("|\n")
}

func (w *markdownWriter) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	w.heading(title)
	for _, item := range items {
		fmt.Fprintf(&w.content, "- %s\n", escapeMarkdown(item))
	}
}
