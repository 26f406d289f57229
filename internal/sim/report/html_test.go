package report

import (
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var pages = flag.String("pages", "", "write the sample pages to this directory, to look at them in a browser")

func TestPageIsSelfContained(t *testing.T) {
	mixed := hostile["html"] + hostile["invisible"] + " שלום " + hostile["terminal"] + hostile["markdown"] + strings.Repeat("W", 150)
	reports := map[string]*Report{
		"passed": passed(), "refused": refused(), "recovered": recovered(), "wedged": wedged(),
		"large": large(), "empty": {}, "hostile": everywhere(t, mixed),
	}
	external := regexp.MustCompile(`<(script|link|img|iframe|object|a)\b|<[^>]*\s(src|href|style)="|url\([^#]|@import`)
	broken := regexp.MustCompile(`ZgotmplZ|NaN|(x|width|height)="-`)
	style := regexp.MustCompile(`(?s)<style>(.*)</style>`)
	for name, r := range reports {
		t.Run(name, func(t *testing.T) {
			out := written(t, r, HTML)
			if *pages != "" {
				if err := os.WriteFile(filepath.Join(*pages, name+".html"), []byte(out), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if found := external.FindString(out); found != "" {
				t.Errorf("needs more than its policy allows: %s", found)
			}
			if found := broken.FindString(out); found != "" {
				t.Errorf("has a broken value: %s", found)
			}
			hash := sha256.Sum256([]byte(style.FindStringSubmatch(out)[1]))
			policy := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "';"
			if !strings.Contains(html.UnescapeString(out), policy) {
				t.Errorf("its policy is not %s", policy)
			}
		})
	}
}

func TestPageShowsEveryString(t *testing.T) {
	var marks []string
	r := filled(t, func(path string) string {
		mark := "(" + strings.ToUpper(path) + ")"
		marks = append(marks, mark)
		return mark
	})
	out := written(t, r, HTML)
	for _, mark := range marks {
		if !strings.Contains(out, mark) {
			t.Errorf("it lacks %s", mark)
		}
	}
}
