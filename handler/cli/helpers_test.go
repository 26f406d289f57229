package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var testNow = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

func fixedClock() time.Time { return testNow }

// newTerminal returns a terminal, and what is written to its stdout.
func newTerminal(format string) (*terminal, *strings.Builder) {
	stdout := &strings.Builder{}
	return &terminal{stdin: strings.NewReader(""), stdout: stdout, stderr: &strings.Builder{}, format: format}, stdout
}

func expectParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func expectBadInput(t *testing.T, err error, part string) {
	t.Helper()
	if coded, _ := errors.AsType[exitError](err); coded.code != exitBadInput {
		t.Fatalf("the error is %v, and not one of bad input", err)
	}
	expectParts(t, err.Error(), part)
}

// inFolder makes the working directory a new one that has the files.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}
