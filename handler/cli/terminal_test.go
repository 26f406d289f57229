package cli

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestTextFromOutsideIsEscapedForEachFormat(t *testing.T) {
	for _, c := range []struct{ text, plain, json string }{
		{text: "a → <é> 集群", plain: "a → <é> 集群", json: `"a → <é> 集群"`},
		{text: "a\x1b[2J\nb", plain: "a [2J b", json: `"a\u001b[2J\nb"`},
		{text: "a\x7f\u009bb", plain: "a  b", json: `"a\u007f\u009bb"`},
		{text: "a\u202e\u2066\u200fb", plain: "a   b", json: `"a\u202e\u2066\u200fb"`},
		{text: "a\U000e0041b", plain: "a b", json: `"a\udb40\udc41b"`},
		{text: "\\\u202e", plain: `\ `, json: `"\\\u202e"`},
	} {
		if got := printable(c.text); got != c.plain {
			t.Errorf("%q is printed as %q", c.text, got)
		}
		term, stdout := newTerminal(formatJSON)
		term.writeJSON(c.text)
		var decoded string
		err := json.Unmarshal([]byte(stdout.String()), &decoded)
		if stdout.String() != c.json+"\n" || decoded != c.text || err != nil {
			t.Errorf("%q is %s in JSON, which decodes as %q: %v", c.text, stdout, decoded, err)
		}
	}
	for text, want := range map[string]string{
		"a|b <i> [c](d)": `a\|b \<i\> \[c\](d)`,
		"@all #1":        "@&#8203;all #&#8203;1",
		"https://a":      "https:&#8203;//a",
	} {
		if got := escapeMarkdown(text); got != want {
			t.Errorf("%q is %q in Markdown", text, got)
		}
	}
}

func TestOnlyYesConfirms(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, "YES\r\n": true, "  y  ": true, "y": true, "": false, "\n": false, "no\ny\n": false, "yesterday\n": false} {
		term, _ := newTerminal(formatText)
		term.stdin = strings.NewReader(answer)
		if err := term.confirm(t.Context(), "Apply?"); (err == nil) != want {
			t.Errorf("%q gives %v", answer, err)
		}
	}
}

func TestAReasonToWaitIsPrintedOnlyWhenItChanges(t *testing.T) {
	term, stdout := newTerminal(formatJSON)
	p := &progress{term: term, now: fixedClock}
	for _, reason := range []string{"a", "a", "b", "a"} {
		p.wait(t.Context(), reason, 0)
	}
	if got := strings.Count(stdout.String(), `{"time":"2026-06-01T12:00:00Z","event":"waiting","message":`); got != 3 {
		t.Errorf("it printed:\n%s", stdout)
	}
}
