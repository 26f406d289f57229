package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// json is one line, as that of `eks-upgrade plan` is. It has every string in full.
func (r *Report) json() (string, error) {
	out := *r
	out.Findings = orEmpty(r.Findings)
	out.NotShown = orEmpty(r.NotShown)
	out.Upgrade = r.Upgrade.withoutNull()
	if r.Rollback != nil {
		out.Rollback = new(r.Rollback.withoutNull())
	}
	encoded, err := json.Marshal(out)
	if err != nil {
		return "", fmt.Errorf("cannot encode the report: %w", err)
	}
	return escapeInvisible(string(encoded)) + "\n", nil
}

func (p Play) withoutNull() Play {
	p.Failures = orEmpty(p.Failures)
	p.Steps = orEmpty(p.Steps)
	p.Nodes = orEmpty(p.Nodes)
	p.Workloads = orEmpty(p.Workloads)
	return p
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// escapeInvisible escapes the control and bidirectional characters that encoding/json leaves as they are.
// Compact JSON has them only in strings, so it keeps its meaning.
func escapeInvisible(compact string) string {
	var out strings.Builder
	for _, r := range compact {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
