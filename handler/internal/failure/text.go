package failure

import (
	"strings"
	"unicode"
)

// OneLine fits a text into a stack event. Names and the error texts of other services could
// otherwise control the terminal that shows it.
func OneLine(text string) string {
	const (
		limit = 1000
		more  = "... (the log has the rest)"
	)
	text = strings.Map(graphicOrSpace, text)
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit-len(more)], "") + more
	}
	return text
}

func graphicOrSpace(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return ' '
}
