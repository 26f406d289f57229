package stackcopy_test

import (
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/stackcopy"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// findPlanted looks for the mark of testdata/secrets.yaml, as it is and at each offset in base64.
func findPlanted(t *testing.T, what, text string) {
	t.Helper()
	const mark = "PLANTED"
	forms := []string{mark}
	for offset := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(mark[offset:offset+3*((len(mark)-offset)/3)])))
	}
	for _, form := range forms {
		if i := strings.Index(text, form); i >= 0 {
			t.Errorf("%s holds %s: %s", what, form, text[max(0, i-80):min(len(text), i+80)])
		}
	}
}

func TestNoPlantedSecretIsCopied(t *testing.T) {
	file, err := filepath.Abs("testdata/secrets.yaml")
	must(t, err)
	s := capture(t, production(t, `
parameters: { /app/token: PLANTED-in-ssm }
exports: { app-token: PLANTED-in-an-export }
steps:
  - stack: prod
    deploy: { template: `+file+`, parameters: { Password: PLANTED-noecho-value, Token: PLANTED-value } }`), "prod")
	encoded, err := json.Marshal(s)
	must(t, err)
	findPlanted(t, "the capture", string(encoded))
	for _, text := range []string{"m6i.large", "kubernetes.io/cluster/", "workers", "ValueB"} {
		if !strings.Contains(string(encoded), text) {
			t.Errorf("the capture lacks %q", text)
		}
	}
	wantNotes(t, s.NotShown, "user data of resource Launch", "configuration of resource Addon", "NoEcho parameter HiddenType", "Spare refers to a secret")

	values := filepath.Join(write(t, map[string]string{"values": "{Password: PLANTED-noecho-value, Token: PLANTED-in-a-file}"}), "values")
	flags := map[string]string{"HiddenType": "PLANTED-in-a-flag", "ApiKey": "PLANTED-in-another-flag"}
	for name, c := range map[string]struct {
		stack *stackcopy.Stack
		file  string
	}{"the captured stack": {s, ""}, "an edit of it": {s, file}, "a template alone": {nil, file}} {
		change := stackcopy.Change{Cluster: "prod", Version: "1.34", File: c.file, ParametersFile: values, Parameters: flags}
		r, err := stackcopy.Prepare(c.stack, "1.33", change)
		must(t, err)
		findPlanted(t, "the rehearsal of "+name, asYAML(t, r)+strings.Join(r.NotShown, "\n"))
	}

	// The same template in a file has no edit, and reducing a copy again changes nothing.
	r, err := stackcopy.Prepare(s, "1.33", stackcopy.Change{Cluster: "prod", Parameters: map[string]string{"Minor": "1.34"}, File: file})
	must(t, err)
	if diff := cmp.Diff(r.Stacks[0].Inline, r.Deploy.Deploy.Inline); diff != "" {
		t.Errorf("the file differs from its own capture:\n%s", diff)
	}
	for _, section := range []string{"Parameters", "Conditions", "Mappings"} {
		if !template.Equal(s.Template[section], r.Stacks[0].Body[section]) {
			t.Errorf("%s:\n%s", section, cmp.Diff(s.Template[section], r.Stacks[0].Body[section]))
		}
	}
	p := start(t, onCopy(t, "cluster: { name: prod, version: 1.33, addons: { kube-proxy: {} }, nodegroups: { workers: {} } }", r))
	must(t, p.Step(r.Failing))
}
