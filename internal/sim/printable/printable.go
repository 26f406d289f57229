// Package printable keeps text from a cluster or a file from controlling a terminal.
package printable

import (
	"strings"
	"unicode"
)

// Text replaces line breaks, and control, bidirectional and other invisible characters, with spaces.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s)
}
