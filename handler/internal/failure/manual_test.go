package failure_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A reader finds a message in docs/troubleshooting.md by its words, so a new wording must reach that page.
func TestTheManualQuotesOnlyWordsThatTheHandlerPrints(t *testing.T) {
	page, err := os.ReadFile("../../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	source := handlerSource(t)
	tables := regexp.MustCompile("(?m)^\\| `?Message`? \\|.*\\n(\\|.*\\n)+").FindAllString(string(page), -1)
	if len(tables) == 0 {
		t.Fatal("the page has no table of messages")
	}
	quoted := regexp.MustCompile("`[^`]+`")
	for row := range strings.Lines(strings.Join(tables, "")) {
		message := strings.Split(row, "|")[1]
		for _, quote := range quoted.FindAllString(message, -1) {
			for words := range strings.SplitSeq(quote, "…") {
				if !strings.Contains(source, strings.Trim(words, "` ")) {
					t.Errorf("no message has the words %s: correct docs/troubleshooting.md", quote)
				}
			}
		}
	}
}

// handlerSource is the Go code under handler/, without tests and comment lines.
func handlerSource(t *testing.T) string {
	var source strings.Builder
	handler := os.DirFS("../..")
	err := fs.WalkDir(handler, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(handler, path)
		source.Write(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`(?m)^\s*//.*`).ReplaceAllString(source.String(), "")
}
