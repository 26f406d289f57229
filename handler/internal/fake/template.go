package fake

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// StackTree loads the members of a template's Resources, given as YAML. deployed is nil if the stack is not known.
func StackTree(t testing.TB, resources string, deployed map[string]template.DeployedResource) *template.Tree {
	t.Helper()
	declared, err := template.Parse([]byte(resources))
	if err != nil {
		t.Fatal(err)
	}
	source := template.Source{Body: template.Value{Members: map[string]template.Value{"Resources": declared}}}
	if deployed != nil {
		source.Deployed = &template.Deployed{ID: "stack", RootID: "stack", Name: "stack", Resources: deployed}
	}
	tree, err := template.Load(source)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}
