package failure_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
)

func TestAWrappedFailureKeepsItsCode(t *testing.T) {
	err := fmt.Errorf("reading: %w", failure.New(failure.NotFound, "there is no cluster %s", "shop"))
	f, ok := errors.AsType[*failure.Error](err)
	if !ok || f.Code != "NotFound" || err.Error() != "reading: there is no cluster shop" {
		t.Errorf("got %+v from %v", f, err)
	}
}

func TestOneLineKeepsOnlyVisibleCharacters(t *testing.T) {
	for text, want := range map[string]string{
		"café 東京 😀":       "café 東京 😀",
		"one\r\ntwo\tend": "one  two end",
		"\x1b[2Jclear":    " [2Jclear",
		"a\u009bb\u202ec": "a b c",
		"a\u2028b":        "a b",
		"a\xffb":          "a\ufffdb",
	} {
		if got := failure.OneLine(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestOneLineCutsALongTextBetweenCharacters(t *testing.T) {
	fits := strings.Repeat("x", 1000)
	if got := failure.OneLine(fits); got != fits {
		t.Errorf("1,000 bytes became %d", len(got))
	}
	for offset := range utf8.UTFMax {
		start := strings.Repeat("x", offset) + "😀"
		got := failure.OneLine(start + strings.Repeat("😀", 250))
		if len(got) > 1000 || !utf8.ValidString(got) {
			t.Errorf("offset %d gives %d bytes: %q", offset, len(got), got)
		}
		if !strings.HasPrefix(got, start) || !strings.HasSuffix(got, "(the log has the rest)") {
			t.Errorf("offset %d gives %q", offset, got)
		}
	}
}
