package report

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func written(t *testing.T, r *Report, f Format) string {
	t.Helper()
	var out strings.Builder
	if err := r.Write(&out, f); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGoldenFiles(t *testing.T) {
	reports := map[string]*Report{"passed": passed(), "refused": refused(), "recovered": recovered(), "wedged": wedged()}
	for name, r := range reports {
		for format, extension := range map[Format]string{Text: ".txt", Markdown: ".md"} {
			t.Run(name+extension, func(t *testing.T) {
				path := filepath.Join("testdata", name+extension)
				got := written(t, r, format)
				if *update {
					if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
						t.Fatal(err)
					}
				}
				want, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(string(want), got); diff != "" {
					t.Errorf("run with -update if this is meant (-want +got):\n%s", diff)
				}
			})
		}
	}
}

func TestOnlyTextAndMarkdownCutLongLists(t *testing.T) {
	for _, f := range Formats() {
		out := written(t, large(), f)
		cut := f == Text || f == Markdown
		want := map[string]bool{
			"app-029": true, "app-030": !cut, "app-099": !cut, "And 70 more.": cut,
			"object-019": true, "object-020": !cut, "object-049": !cut, "And 30 more of NoPDB (warning).": cut,
		}
		for text, present := range want {
			if strings.Contains(out, text) != present {
				t.Errorf("%s: has %q is %t, want %t", f, text, !present, present)
			}
		}
	}
}

func TestSaysIfOnlyAWSWasRehearsed(t *testing.T) {
	for _, f := range []Format{Text, Markdown, HTML} {
		if !strings.Contains(written(t, refused(), f), awsOnly) {
			t.Errorf("%s does not say so without Kubernetes", f)
		}
		if strings.Contains(written(t, passed(), f), awsOnly) {
			t.Errorf("%s says so with Kubernetes", f)
		}
	}
}

func TestJSONHasNoNull(t *testing.T) {
	for _, r := range []*Report{{}, {Rollback: &Play{}}} {
		if out := written(t, r, JSON); strings.Contains(out, "null") {
			t.Errorf("got %s", out)
		}
	}
}

func TestWriteLeavesTheReportAsItIs(t *testing.T) {
	for _, sample := range []func() *Report{passed, func() *Report { return &Report{Rollback: &Play{}} }} {
		r := sample()
		for _, f := range Formats() {
			written(t, r, f)
			if diff := cmp.Diff(sample(), r); diff != "" {
				t.Errorf("%s changed it:\n%s", f, diff)
			}
		}
	}
}

func TestWriteErrors(t *testing.T) {
	const want = `unknown format "pdf": use one of [text json markdown html]`
	if err := passed().Write(io.Discard, "pdf"); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	reader, closed := io.Pipe()
	reader.Close()
	if err := passed().Write(closed, Text); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v from a closed pipe", err)
	}
}
