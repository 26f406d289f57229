package report

import (
	"regexp"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/printable"
)

// Every string of a report may come from a cluster or a file. This file keeps it from controlling
// a terminal, becoming markup, or pushing the rest out of sight.

// Lengths, in characters.
const (
	// maxName is for a name in a heading, or in a column that others are aligned with.
	maxName = 80
	// maxSentence is for all other text.
	maxSentence = 2000
)

// clip makes text printable, and cuts out its middle if it is too long. Generated names differ at their end.
func clip(text string, limit int) string {
	runes := []rune(printable.Text(text))
	if len(runes) <= limit {
		return string(runes)
	}
	tail := limit / 3
	head := limit - tail - 1
	return string(runes[:head]) + "…" + string(runes[len(runes)-tail:])
}

func short(name string) string {
	return clip(name, maxName)
}

func plain(text string) string {
	return clip(text, maxSentence)
}

var (
	inlineMarkup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$]")
	// listOrRule is markup at the start of a line: a bullet, or a number and its delimiter.
	listOrRule = regexp.MustCompile(`^([-+])|^(\d+)([.)](?: |$))`)
	// autolink is the start of what GitHub makes a link, a mention or an emoji of, even if it is escaped.
	autolink = regexp.MustCompile(`(?i:[@#]|://|www\.|gh-\d)|\B:[a-z0-9+-]`)
)

// escapeMarkdown returns text that is safe in a table's cell, in a line, and at the start of one.
func escapeMarkdown(text string) string {
	const zeroWidthSpace = "&#8203;"
	text = strings.TrimSpace(plain(text))
	text = inlineMarkup.ReplaceAllString(text, `\$0`)
	text = listOrRule.ReplaceAllString(text, `$2\$1$3`)
	return autolink.ReplaceAllStringFunc(text, func(start string) string {
		return start[:1] + zeroWidthSpace + start[1:]
	})
}
