package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// page is what page.html shows. The template passes every string through plain or short.
type page struct {
	Style template.CSS
	// StyleHash lets the Content-Security-Policy allow this style and nothing else.
	StyleHash string

	Title   string
	Verdict string
	Summary string
	Tone    tone
	// AWSOnly is empty if workloads were rehearsed.
	AWSOnly  string
	Outcomes []fact
	Failures []failures
	Findings folded[Finding]
	Upgrade  playView
	// Rollback is nil if it was not played.
	Rollback        *playView
	RollbackOutcome string
	NotShownTitle   string
	NotShown        []string
	Provenance      string
}

// tone is a verdict's CSS class, and the symbol that says the same without colour.
type tone struct {
	Class  string
	Symbol string
}

func (v Verdict) tone() tone {
	switch v {
	case Passed:
		return tone{"good", "✓"}
	case Recovered:
		return tone{"good", "↺"}
	case Refused:
		return tone{"warn", "!"}
	default:
		return tone{"bad", "✕"}
	}
}

// folded is a list whose rest is one click away.
type folded[T any] struct {
	First []T
	Rest  []T
}

func fold[T any](list []T, first int) folded[T] {
	first = min(first, len(list))
	return folded[T]{First: list[:first], Rest: list[first:]}
}

type playView struct {
	Play     *Play
	Outcomes []fact
	// Timeline is nil if nothing was changed.
	Timeline  *timeline
	Steps     table
	Nodes     table
	Workloads folded[workloadView]
}

type workloadView struct {
	Workload Workload
	Impact   string
	Harmed   bool
	// Share is the part of its replicas that stayed Ready.
	Share percent
}

func (r *Report) html() (string, error) {
	functions := template.FuncMap{"plain": plain, "short": short, "span": span, "moment": moment}
	parsed, err := template.New("page").Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return "", fmt.Errorf("cannot parse the page's template: %w", err)
	}
	var out strings.Builder
	if err := parsed.Execute(&out, r.page()); err != nil {
		return "", fmt.Errorf("cannot fill the page's template: %w", err)
	}
	return out.String(), nil
}

func (r *Report) page() page {
	const unfoldedFindings = 20
	hash := sha256.Sum256([]byte(pageStyle))
	p := page{
		Style:           template.CSS(pageStyle),
		StyleHash:       base64.StdEncoding.EncodeToString(hash[:]),
		Title:           r.title(),
		Verdict:         r.verdict(),
		Summary:         r.Summary,
		Tone:            r.Verdict.tone(),
		Outcomes:        r.outcomes(),
		Failures:        r.failures(),
		Findings:        fold(worstFirst(r.Findings), unfoldedFindings),
		Upgrade:         r.view(&r.Upgrade),
		RollbackOutcome: r.rollbackOutcome(),
		NotShownTitle:   notShownTitle,
		NotShown:        r.NotShown,
		Provenance:      r.provenance(),
	}
	if r.Kubernetes == "" {
		p.AWSOnly = awsOnly
	}
	if r.Rollback != nil {
		p.Rollback = new(r.view(r.Rollback))
	}
	return p
}

func (r *Report) view(p *Play) playView {
	var workloads []workloadView
	for _, w := range p.Workloads {
		workloads = append(workloads, workloadView{
			Workload: w,
			Impact:   w.impact(),
			Harmed:   w.wentDown() || w.lacksPods(),
			Share:    share(w.FewestReady, w.Replicas),
		})
	}
	return playView{
		Play:      p,
		Outcomes:  p.outcomes(),
		Timeline:  newTimeline(p, r.From, r.To),
		Steps:     stepTable(p.Steps),
		Nodes:     nodeTable(p.Nodes),
		Workloads: fold(workloads, maxWorkloads),
	}
}
