package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
)

func (a *app) planText(v planView) {
	fmt.Fprintln(a.stdout, a.paint(bold, fmt.Sprintf("Cluster %s: %s → %s", v.Cluster, v.From, v.To)))
	if len(v.Findings) > 0 {
		fmt.Fprintln(a.stdout, "\nFindings")
	}
	colours := map[finding.Severity]string{finding.Blocker: red, finding.Warning: yellow, finding.NotChecked: yellow, finding.Info: faint}
	for _, f := range v.Findings {
		fmt.Fprintf(a.stdout, "  %s  %s\n", a.paint(colours[f.Severity], fmt.Sprintf("%-11s", f.Severity)), printable(fmt.Sprintf("%s: %s [%s]", f.Object, f.Problem, f.Code)))
		if f.Severity != finding.Info {
			a.say("%15s%s", "", f.Fix)
		}
	}
	if len(v.Steps) > 0 {
		fmt.Fprintln(a.stdout, "\nSteps")
	}
	var rows [][]string
	for i, s := range v.Steps {
		row := []string{"  ", s.object(), s.From + " → " + s.To}
		if i == 0 || s.Stage != v.Steps[i-1].Stage {
			row[0] += strconv.Itoa(s.Stage)
		}
		if s.Nodes > 0 {
			row[2] += fmt.Sprintf(", nodes: %d", s.Nodes)
		}
		rows = append(rows, row)
	}
	a.columns(rows)
	fmt.Fprintln(a.stdout)
	for _, line := range v.summary() {
		a.say("%s", line)
	}
}

func (a *app) columns(rows [][]string) {
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = w.Flush() // Whoever closed the output has read enough.
}

func (a *app) planMarkdown(v planView) {
	verdict := ""
	if v.Blocked {
		verdict = " (blocked)"
	}
	a.say("### Cluster %s: %s → %s%s", escape(v.Cluster), v.From, v.To, verdict)
	table := func(header []string, rows [][]string) {
		if len(rows) == 0 {
			return
		}
		fmt.Fprintf(a.stdout, "\n| %s |\n%s|\n", strings.Join(header, " | "), strings.Repeat("|---", len(header)))
		for _, row := range rows {
			for i := range row {
				row[i] = escape(row[i])
			}
			a.say("| %s |", strings.Join(row, " | "))
		}
	}
	var findings, steps [][]string
	for _, f := range v.Findings {
		findings = append(findings, []string{string(f.Severity), string(f.Code), f.Object, f.Problem, f.Fix})
	}
	for _, s := range v.Steps {
		steps = append(steps, []string{strconv.Itoa(s.Stage), s.object(), s.From, s.To, strconv.Itoa(s.Nodes)})
	}
	table([]string{"Severity", "Code", "Object", "Finding", "Fix"}, findings)
	table([]string{"Stage", "Object", "From", "To", "Nodes"}, steps)
	fmt.Fprintf(a.stdout, "\n%s\n", strings.Join(v.summary(), " "))
}

var (
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$!]")
	// linked is what GitHub turns into a link or a mention even when it is escaped.
	linked = regexp.MustCompile(`[@#]|://|www\.`)
)

// escape keeps a cluster's text from becoming markup.
func escape(text string) string {
	return linked.ReplaceAllStringFunc(markup.ReplaceAllString(text, `\$0`), func(s string) string { return s[:1] + "&#8203;" + s[1:] })
}
