package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

func (r *Report) text() string {
	var out textWriter
	out.line(r.title())
	out.line("")
	out.line(r.verdict() + ": " + r.Summary)
	if r.Kubernetes == "" {
		out.line(awsOnly)
	}
	out.line("")
	out.facts(slices.Concat(r.figures(), r.outcomes()))
	for _, play := range r.failures() {
		out.table(failureTable(play).limit(maxFailures))
	}
	out.findings(r.Findings)
	out.table(stepTable(r.Upgrade.Steps))
	out.table(workloadTable(r.Upgrade.Workloads).limit(maxWorkloads))
	out.list(notShownTitle, r.NotShown)
	out.line("")
	out.line(r.provenance())
	return out.content.String()
}

// textWriter makes all that it is given printable.
type textWriter struct {
	content strings.Builder
}

func (w *textWriter) line(text string) {
	w.content.WriteString(strings.TrimRight(plain(text), " ") + "\n")
}

func (w *textWriter) heading(title string) {
	w.line("")
	w.line(title)
}

func (w *textWriter) facts(facts []fact) {
	var rows [][]string
	for _, f := range facts {
		rows = append(rows, []string{f.Label, f.Text})
	}
	w.columns(rows)
}

func (w *textWriter) findings(all []Finding) {
	if len(all) == 0 {
		return
	}
	w.heading("Findings")
	shown, more := shortFindings(all)
	for _, f := range shown {
		w.line(fmt.Sprintf("  %-11s  %s: %s [%s]", f.Severity, f.Object, f.Problem, f.Code))
		if f.Fix != "" && f.Severity != info {
			w.line(fmt.Sprintf("  %-11s  %s", "", f.Fix))
		}
	}
	w.more(more)
}

func (w *textWriter) table(t table) {
	if len(t.Rows) == 0 {
		return
	}
	w.heading(t.Title)
	w.columns(slices.Concat([][]string{t.Header}, t.Rows))
	w.more(t.More)
}

func (w *textWriter) more(text string) {
	if text != "" {
		w.line("  " + text)
	}
}

func (w *textWriter) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	w.heading(title)
	for _, item := range items {
		w.line("  - " + item)
	}
}

// columns aligns rows of the same length. Only the last column may be long.
func (w *textWriter) columns(rows [][]string) {
	last := len(rows[0]) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i, cell := range row[:last] {
			widths[i] = max(widths[i], utf8.RuneCountInString(short(cell)))
		}
	}
	for _, row := range rows {
		var aligned string
		for i, cell := range row[:last] {
			aligned += fmt.Sprintf("  %-*s", widths[i], short(cell))
		}
		w.line(aligned + "  " + row[last])
	}
}
