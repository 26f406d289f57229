// Package pattern matches text against the wildcards of IAM policies and scenarios.
package pattern

import "strings"

// Glob reports whether all of text matches glob, in which * stands for any run of characters.
func Glob(glob, text string) bool {
	head, tail, starred := strings.Cut(glob, "*")
	if !starred {
		return glob == text
	}
	rest, ok := strings.CutPrefix(text, head)
	for i := 0; ok && i <= len(rest); i++ {
		if Glob(tail, rest[i:]) {
			return true
		}
	}
	return false
}

// Words is a glob for the leading words of a line: "addon coredns" matches "addon coredns v1.11.4".
type Words string

// Match reports whether line starts with the words.
func (w Words) Match(line string) bool {
	return Glob(string(w), line) || Glob(string(w)+" *", line)
}
