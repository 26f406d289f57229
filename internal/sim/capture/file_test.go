package capture

import (
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// formatOne must stay as it is: every later release has to read it.
func formatOne(t testing.TB) string {
	t.Helper()
	content, err := os.ReadFile("testdata/format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestFormatOneOpensWhole(t *testing.T) {
	content := formatOne(t)
	c, err := decode(strings.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	if again, err := c.Encode(); err != nil || string(again) != content {
		t.Errorf("it does not come back as it was: %v", err)
	}
}

func TestAFileAsPeopleSaveItIsTheSame(t *testing.T) {
	content := formatOne(t)
	want, _ := decode(strings.NewReader(content))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
	for name, saved := range map[string]string{
		"with a BOM": "\ufeff" + content,
		"with CRLF":  strings.ReplaceAll(content, "\n", "\r\n"),
		"as UTF-16":  wide,
	} {
		if got, err := decode(strings.NewReader(saved)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s it differs: %v", name, err)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	content := formatOne(t)
	edit := func(old, replacement string) string { return strings.Replace(content, old, replacement, 1) }
	for _, c := range []struct{ content, want string }{
		{"", "is no capture"},
		{"about: a scenario", "line 1"},
		{"[1]", "is no capture"},
		{"null", "is no capture"},
		{`{"Resources": {}}`, "is no capture"},
		{content[:len(content)-20], "unexpected end"},
		{content + content, "after top-level value"},
		{edit(`"format": 1`, `"format": 2`), "use a newer eks-upgrade-sim"},
		{edit(`"format": 1`, `"format": "1"`), "is damaged"},
		{edit(`"format": 1,`, ""), "names no format"},
		{edit(`"subnets"`, `"subnet"`), `unknown field "subnet"`},
		{edit(`"version": "1.34"`, `"version": "134"`), "not a Kubernetes minor"},
		{edit(`"size": 3`, `"size": "3"`), "size"},
		{edit(`"size": 3`, `"size": -3`), "below zero"},
		{edit(`"size": 3`, `"size": 9223372036854775807`), "limit of 5000 nodes"},
		{edit(`"replicas": 2`, `"replicas": 2000000000`), "limit of 150000 pods"},
		{edit(`"min": 0`, `"min": 50`), "not in order"},
		{edit(`"default": 1`, `"default": 7`), "lacks its default version"},
		{edit(`"name": "apps"`, `"name": "system"`), "node group system is there twice"},
		{edit(`"kind": "Deployment"`, `"kind": "Blob"`), "unknown kind"},
		{edit(`"node": "`, `"node": "x`), "which is missing"},
	} {
		if _, err := decode(strings.NewReader(c.content)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

// endless is a file that never ends, and counts what is read of it.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestAnOversizedFileIsNotReadToItsEnd(t *testing.T) {
	rest := &endless{}
	_, err := decode(io.MultiReader(strings.NewReader("{"), rest))
	if err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") || rest.read > maxFileSize+1<<20 {
		t.Errorf("got %v after %d bytes", err, rest.read)
	}
}
