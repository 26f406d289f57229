package printable

import "testing"

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"shop/cart → 日本語":  "shop/cart → 日本語",
		"a\x1b[2J\u009bb":  "a [2J b",
		"a\r\n\tb\u2028c":  "a   b c",
		"a\u202eb\u200bc":  "a b c",
		"not UTF-8: \x9b.": "not UTF-8: \ufffd.",
	} {
		if got := Text(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
