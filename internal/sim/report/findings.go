package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	blocker = "blocker"
	info    = "info"

	maxFindingsOfOneKind = 20
)

// rank orders severities from the worst. An unknown one comes first, so that it is not overlooked.
func rank(severity string) int {
	return slices.Index([]string{blocker, "waived", "warning", "not-checked", info}, severity)
}

func worstFirst(findings []Finding) []Finding {
	return slices.SortedStableFunc(slices.Values(findings), func(a, b Finding) int {
		return cmp.Compare(rank(a.Severity), rank(b.Severity))
	})
}

// countFindings reads "1 blocker, 2 warnings".
func countFindings(findings []Finding) string {
	var severities []string
	counts := map[string]int{}
	for _, f := range worstFirst(findings) {
		if counts[f.Severity] == 0 {
			severities = append(severities, f.Severity)
		}
		counts[f.Severity]++
	}
	var parts []string
	for _, severity := range severities {
		count := counts[severity]
		if count > 1 && (severity == blocker || severity == "warning") {
			severity += "s"
		}
		parts = append(parts, fmt.Sprintf("%d %s", count, severity))
	}
	return strings.Join(parts, ", ")
}

// shortFindings limits the findings of each code and severity. more counts the rest, or is empty.
func shortFindings(all []Finding) (shown []Finding, more string) {
	type kind struct{ code, severity string }
	var cut []kind
	counts := map[kind]int{}
	for _, f := range worstFirst(all) {
		k := kind{f.Code, f.Severity}
		counts[k]++
		switch {
		case counts[k] <= maxFindingsOfOneKind:
			shown = append(shown, f)
		case counts[k] == maxFindingsOfOneKind+1:
			cut = append(cut, k)
		}
	}
	for _, k := range cut {
		more += fmt.Sprintf("And %d more of %s (%s). ", counts[k]-maxFindingsOfOneKind, k.code, k.severity)
	}
	if more != "" {
		more += allElsewhere
	}
	return shown, more
}
