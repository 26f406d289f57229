package cli

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Names and error texts come from the cluster, from AWS and from files. This file keeps them from
// controlling a terminal, or becoming markup.

// printable replaces control, bidirectional and other invisible characters with spaces.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}

// jsonEscaper escapes the same characters in compact JSON, which keeps its meaning.
// encoding/json and slog leave most of them as they are. Each Write must be whole lines.
type jsonEscaper struct{ out io.Writer }

func (e jsonEscaper) Write(lines []byte) (int, error) {
	var escaped strings.Builder
	for _, r := range string(lines) {
		if r == '\n' || unicode.IsGraphic(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	if _, err := io.WriteString(e.out, escaped.String()); err != nil {
		return 0, err
	}
	return len(lines), nil
}

var (
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$!]")
	// autoLink is what GitHub turns into a link or a mention even when it is escaped.
	autoLink = regexp.MustCompile(`[@#]|://|www\.`)
)

func escapeMarkdown(text string) string {
	const zeroWidthSpace = "&#8203;"
	escaped := markup.ReplaceAllString(text, `\$0`)
	return autoLink.ReplaceAllStringFunc(escaped, func(s string) string { return s[:1] + zeroWidthSpace + s[1:] })
}
