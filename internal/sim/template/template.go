// Package template reads CloudFormation templates and evaluates their intrinsic functions.
package template

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Parse reads a template in YAML or JSON.
func Parse(source []byte) (Map, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return nil, errors.New("the template is empty")
	}
	v, err := fromYAML(document.Content[0], true)
	body, _ := v.(Map)
	if err == nil && body == nil {
		err = errors.New("the template is not an object")
	}
	return body, err
}

// Account is what a template can read besides its parameters.
type Account struct {
	// Pseudo holds the pseudo parameters.
	Pseudo Map
	// Parameter reads Systems Manager, by a name with or without a version.
	Parameter func(name string) (string, error)
	Export    func(name string) (string, bool)
	// Resolved gives SSM-typed parameters their values, in place of Systems Manager.
	Resolved map[string]string
}

// Bound is a template with values for its parameters.
type Bound struct {
	// Resources are those whose condition holds.
	Resources  map[string]Resource
	Parameters []Parameter

	account Account
	// body is the template after its transform, and extended says that it had one.
	body     Map
	extended bool
	values   Map // parameters and pseudo parameters
	hidden   map[string]bool
	// holding has the result of each condition that was evaluated.
	holding map[string]bool
	// imports and dynamic hold the exports and the dynamic references that were read.
	imports Map
	dynamic map[string]string
}

// Resource is a declared resource, with its properties not yet evaluated.
type Resource struct {
	Type                string
	Properties          Map
	DeletionPolicy      string
	UpdateReplacePolicy string
	// Needs are the resources that it depends on, explicitly or by reference.
	Needs []string
}

// Bind checks a template and its parameters as CloudFormation does before it starts an operation.
func Bind(body Map, parameters map[string]string, account Account) (*Bound, error) {
	b := &Bound{
		account: account, body: body, values: maps.Clone(account.Pseudo), Resources: map[string]Resource{},
		hidden: map[string]bool{}, holding: map[string]bool{}, imports: Map{}, dynamic: map[string]string{},
	}
	if err := b.bindParameters(parameters); err != nil {
		return nil, err
	}
	if err := b.transform(); err != nil {
		return nil, err
	}
	declared := b.body.Map("Resources")
	for id := range declared {
		if strings.HasPrefix(id, loopPrefix) {
			return nil, fmt.Errorf("template format error: %s needs the transform %s", id, languageExtensions)
		}
		r := declared.Map(id)
		if included, err := b.included(r); err != nil {
			return nil, err
		} else if included {
			b.Resources[id] = Resource{r.Text("Type"), r.Map("Properties"), r.Text("DeletionPolicy"), r.Text("UpdateReplacePolicy"), r.Texts("DependsOn")}
		}
	}
	if len(declared) == 0 {
		return nil, errors.New("template format error: at least one Resources member must be defined")
	}
	for id, r := range b.Resources {
		// Evaluating against a recorder follows only the branches that the conditions choose.
		used := references{}
		if _, err := b.Evaluate(r.Properties, used); err != nil {
			return nil, fmt.Errorf("resource %s: %w", id, err)
		}
		r.Needs = slices.AppendSeq(r.Needs, maps.Keys(used))
		b.Resources[id] = r
	}
	if _, err := b.Outputs(references{}); err != nil {
		return nil, err
	}
	return b, b.checkDependencies()
}

func (b *Bound) checkDependencies() error {
	pending := maps.Clone(b.Resources)
	for len(pending) > 0 {
		before := len(pending)
		for id, r := range pending {
			blocked := false
			for _, need := range r.Needs {
				if _, ok := b.Resources[need]; !ok {
					return fmt.Errorf("template format error: unresolved dependency %s of resource %s", need, id)
				}
				_, waits := pending[need]
				blocked = blocked || waits
			}
			if !blocked {
				delete(pending, id)
			}
		}
		if len(pending) == before {
			return fmt.Errorf("circular dependency between resources: %v", slices.Sorted(maps.Keys(pending)))
		}
	}
	return nil
}

// Same reports whether two bindings have equal templates and parameters.
func (b *Bound) Same(other *Bound) bool {
	return Equal(b.body, other.body) && Equal(b.values, other.values)
}

// Processed is the template after its transform.
func (b *Bound) Processed() Map { return b.body }

// Imports reports whether the template imports an export.
func (b *Bound) Imports(name string) bool { return b.imports[name] != nil }

// Outputs are a template's, by their logical IDs.
type Outputs struct {
	Values      Map
	ExportNames map[string]string
}

// Outputs evaluates the template's outputs.
func (b *Bound) Outputs(resolver Resolver) (Outputs, error) {
	declared := b.body.Map("Outputs")
	outputs := Outputs{Values: Map{}, ExportNames: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		included, err := b.included(declared.Map(name))
		var output Map
		if included {
			output, err = b.Evaluate(declared.Map(name), resolver)
		}
		if err != nil {
			return Outputs{}, fmt.Errorf("output %s: %w", name, err)
		}
		if output["Value"] == nil {
			continue
		}
		outputs.Values[name] = output["Value"]
		if export := output.Map("Export").Text("Name"); export != "" {
			outputs.ExportNames[name] = export
		}
	}
	return outputs, nil
}

// references is a resolver that records which resources are used.
type references map[string]bool

func (r references) Ref(id string) Value {
	r[id] = true
	return Opaque(id)
}

func (r references) Attribute(id, _ string) (Value, error) { return r.Ref(id), nil }
