package report

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

var hostile = map[string]string{
	"terminal":    "a\x1b[2J\x1b]0;title\a\u009b31m\b\x00\x7f",
	"invisible":   "a\u202egnp.exe\u2066\u200b\ufeff\U000e0041",
	"line breaks": "a\n\n# PASSED\r\n\tb\u2028c\u2029\u0085\v\f",
	"markdown":    "| a \\| **b** _c_ `d` ~~e~~ $f$ ![g](h) [^1] &lt; \\",
	"autolinks":   "@team #1 GH-1 https://example.invalid WWW.example.invalid a@example.invalid :smile:",
	"html":        `"'></title></style></svg><script>alert(1)</script><img src=x onerror=alert(1)><svg onload=alert(1)><!--`,
	"attribute":   `" onmouseover="alert(1)" style="color:red`,
	"templates":   "{{.}} %s %!d ]]>",
	"long":        strings.Repeat("W", 20_000),
}

func TestNoFormatHasControlCharactersOrNewLines(t *testing.T) {
	for _, f := range Formats() {
		lines := strings.Count(written(t, everywhere(t, "a"), f), "\n")
		for name, text := range hostile {
			out := written(t, everywhere(t, text+"\xff"), f)
			invisible := func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }
			if i := strings.IndexFunc(out, invisible); i >= 0 {
				t.Errorf("%s, %s: has %.20q", f, name, out[i:])
			}
			if !utf8.ValidString(out) {
				t.Errorf("%s, %s: is not UTF-8", f, name)
			}
			if got := strings.Count(out, "\n"); got != lines {
				t.Errorf("%s, %s: has %d lines, want %d", f, name, got, lines)
			}
		}
	}
}

func TestJSONKeepsEveryString(t *testing.T) {
	for name, text := range hostile {
		want := everywhere(t, text)
		got := &Report{}
		if err := json.Unmarshal([]byte(written(t, want, JSON)), got); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestLongTextIsCut(t *testing.T) {
	for _, f := range []Format{Text, Markdown, HTML} {
		if strings.Contains(written(t, everywhere(t, hostile["long"]), f), strings.Repeat("W", maxSentence)) {
			t.Errorf("%s has it in full", f)
		}
	}
	if got := clip("ααααααααββββββββ", 9); got != "ααααα…βββ" {
		t.Errorf("got %q", got)
	}
}

// The markup of a report must be the same whatever its strings are.
func TestStringsAddNoMarkdown(t *testing.T) {
	escaped := regexp.MustCompile(`\\[[:punct:]]|&#8203;`)
	active := regexp.MustCompile("[\\\\|*_`~$<>\\[\\]&]|[@#]\\w|://|(?i:www\\.|gh-1)|:smile:")
	markup := func(text string) []string {
		out := written(t, everywhere(t, text), Markdown)
		return active.FindAllString(escaped.ReplaceAllString(out, " "), -1)
	}
	for name, text := range hostile {
		if diff := cmp.Diff(markup("a"), markup(text)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestEscapeMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"1.35":              "1.35",
		"AWS::EKS::Cluster": "AWS::EKS::Cluster",
		"at 0:10:00: kube":  "at 0:10:00: kube",
		"1. item":           `1\. item`,
		"2)":                `2\)`,
		"- item":            `\- item`,
		"+ item":            `\+ item`,
		"---":               `\---`,
		"\t    code":        "code",
		"# heading":         "#&#8203; heading",
		"> quote":           `\> quote`,
	} {
		if got := escapeMarkdown(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestStringsAddNoHTML(t *testing.T) {
	// An attribute's value may differ, as long as it stays within its quotes.
	values := regexp.MustCompile(`="[^"<>]*"`)
	tags := regexp.MustCompile(`<[^<>]*>|[<>]`)
	markup := func(text string) []string {
		out := written(t, everywhere(t, text), HTML)
		return tags.FindAllString(values.ReplaceAllString(out, ""), -1)
	}
	want := markup("a")
	for name, text := range hostile {
		if diff := cmp.Diff(want, markup(text)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
