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

// withNames renames one of each thing that the timeline and the tables align.
func withNames(r *Report, name string) *Report {
	const generated = "eksctl-shop-nodegroup-web-NodeGroup-1A2B3C4D5E6F"
	r.Upgrade.Steps[3].Name = name
	r.Upgrade.Steps[4].Name = generated
	for i, n := range r.Upgrade.Nodes {
		r.Upgrade.Nodes[i].Group = map[string]string{"system": name, "web": generated}[n.Group]
	}
	r.Upgrade.Nodes[0].Name = name
	r.Upgrade.Workloads[1].Name = "z" + strings.Repeat("\u0301\u0316", 100) + name
	return r
}

func TestPageIsSelfContained(t *testing.T) {
	mixed := hostile["html"] + hostile["invisible"] + " שלום " + hostile["terminal"] + hostile["markdown"] + strings.Repeat("W", 150)
	reports := map[string]*Report{
		"passed": passed(), "refused": refused(), "recovered": recovered(), "wedged": wedged(),
		"large": large(), "empty": {}, "hostile": everywhere(t, mixed), "names": withNames(passed(), mixed),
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
