package manifest

import (
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestListTakesObjectsAndFiles(t *testing.T) {
	var list List
	err := yaml.Unmarshal([]byte(`
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: a, labels: {on: "yes", version: "1.30"}}, spec: {replicas: 2}}
- |
  # A comment comes first.
  ---
  {apiVersion: v1, kind: Pod, metadata: {name: b}}
  ---
  {apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Service, metadata: {name: c}}]}
  ---
`), &list)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, o := range list {
		names = append(names, o.GetKind()+" "+o.GetName())
	}
	if want := []string{"Deployment a", "Pod b", "Service c"}; !reflect.DeepEqual(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}

	var again List
	written, err := yaml.Marshal(list)
	if err == nil {
		err = yaml.Unmarshal(written, &again)
	}
	if err != nil || !reflect.DeepEqual(again, list) {
		t.Errorf("it does not come back as it was (%v):\n%s", err, written)
	}
}

func TestListRefusesWhatIsNoManifest(t *testing.T) {
	for source, want := range map[string]string{
		"kind: Pod":                     "expected a list",
		"- app.yaml":                    "line 1: a manifest needs an apiVersion and a kind",
		"- {metadata: {name: a}}":       "needs an apiVersion and a kind",
		"- {apiVersion: v1, kind: Pod}": "this Pod needs an apiVersion and a metadata.name",
		"- 'a: ['":                      "line 1",
	} {
		var list List
		if err := yaml.Unmarshal([]byte(source), &list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
