package stackcopy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/stackcopy"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write puts files into a new folder, and returns it.
func write(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func start(t *testing.T, s *scenario.Scenario) *scenario.Player {
	t.Helper()
	p, err := s.Start(scenario.Options{Config: world.Config{Handler: built.Program(t, "cmd/registry-type"), Pages: 100}})
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

// production plays a scenario, and returns the account that it leaves.
func production(t *testing.T, source string) *scenario.Player {
	t.Helper()
	s, err := scenario.Parse([]byte(source))
	must(t, err)
	p := start(t, s)
	must(t, p.Steps(s.Steps))
	return p
}

func administrator(p *scenario.Player) aws.Config {
	session := &iam.Session{Credentials: iam.NewCredentials(), Role: iam.Administrator()}
	p.Clock.Do(func() { p.Gateway.Admit(&gateway.Caller{Session: session}) })
	return aws.Config{
		Region: wire.Region, BaseEndpoint: &p.Endpoint,
		Credentials: credentials.NewStaticCredentialsProvider(session.AccessKeyID, session.SecretAccessKey, session.SessionToken),
	}
}

// capture reads a stack, checks that this wrote nothing, and returns it as it comes back from a file.
func capture(t *testing.T, p *scenario.Player, name string) *stackcopy.Stack {
	t.Helper()
	from := len(p.Journal.Entries)
	s, unread, err := stackcopy.Read(t.Context(), administrator(p), name)
	must(t, err)
	if len(unread) > 0 {
		t.Errorf("unread: %q", unread)
	}
	calls := journal.All[*journal.Call](p.Journal.Entries[from:])
	if len(calls) == 0 {
		t.Error("the journal has none of Read's calls")
	}
	for _, call := range calls {
		if call.Writes {
			t.Errorf("Read called %s", call.Action)
		}
	}
	encoded, err := json.Marshal(s)
	must(t, err)
	var decoded stackcopy.Stack
	must(t, json.Unmarshal(encoded, &decoded))
	must(t, decoded.Validate())
	return &decoded
}

// story is the part of a scenario file that a rehearsal gives.
type story struct {
	Exports              map[string]string        `yaml:"exports,omitempty"`
	Parameters           map[string]string        `yaml:"parameters,omitempty"`
	ImageParameterPrefix string                   `yaml:"imageParameterPrefix,omitempty"`
	Stacks               []scenario.ExistingStack `yaml:"stacks"`
	Steps                []scenario.Step          `yaml:"steps"`
}

func asYAML(t *testing.T, r *stackcopy.Rehearsal) string {
	t.Helper()
	encoded, err := yaml.Marshal(story{r.Exports, r.Parameters, r.ImageParameterPrefix, r.Stacks, []scenario.Step{r.Deploy, r.Failing}})
	must(t, err)
	return string(encoded)
}

// onCopy puts a rehearsal into a scenario file that has a cluster, and checks that it comes back unchanged.
func onCopy(t *testing.T, cluster string, r *stackcopy.Rehearsal) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse([]byte(cluster + "\n" + asYAML(t, r)))
	must(t, err)
	if diff := cmp.Diff(r.Stacks, s.Stacks) + cmp.Diff([]scenario.Step{r.Deploy, r.Failing}, s.Steps); diff != "" {
		t.Errorf("a scenario file changes the rehearsal:\n%s", diff)
	}
	return s
}

func wantNotes(t *testing.T, notes []string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(notes, "\n"), text) {
			t.Errorf("no sentence has %q:\n%s", text, strings.Join(notes, "\n"))
		}
	}
}
