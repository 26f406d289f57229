// Package template reads CloudFormation templates and evaluates their intrinsic functions.
package template

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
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

// Bound is a template with values for its parameters.
type Bound struct {
	body   Map
	values Map // parameters and pseudo parameters
	// Resources are those whose condition holds.
	Resources map[string]Resource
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
func Bind(body Map, parameters map[string]string, pseudo Map) (*Bound, error) {
	b := &Bound{body: body, values: maps.Clone(pseudo), Resources: map[string]Resource{}}
	if body["Transform"] != nil {
		return nil, errors.New("the simulator does not model transforms")
	}
	if err := b.bindParameters(parameters); err != nil {
		return nil, err
	}
	declared := body.Map("Resources")
	for id := range declared {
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

func (b *Bound) bindParameters(given map[string]string) error {
	declared := b.body.Map("Parameters")
	for name := range given {
		if declared[name] == nil {
			return fmt.Errorf("parameter %s does not exist in the template", name)
		}
	}
	for name := range declared {
		p := declared.Map(name)
		value, ok := given[name]
		if !ok {
			if p["Default"] == nil {
				return fmt.Errorf("parameter %s must have a value", name)
			}
			value = p.Text("Default")
		}
		if allowed := p.Texts("AllowedValues"); len(allowed) > 0 && !slices.Contains(allowed, value) {
			return fmt.Errorf("parameter %s must be one of %v", name, allowed)
		}
		if expression := p.Text("AllowedPattern"); expression != "" {
			if ok, err := regexp.MatchString("^(?:"+expression+")$", value); err != nil || !ok {
				return fmt.Errorf("parameter %s must match pattern %s", name, expression)
			}
		}
		b.values[name] = Text(value)
		if kind := p.Text("Type"); kind == "CommaDelimitedList" || strings.HasPrefix(kind, "List<") {
			b.values[name] = split(value, ",")
		}
	}
	return nil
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

// Outputs evaluates the template's outputs.
func (b *Bound) Outputs(resolver Resolver) (Map, error) {
	declared, outputs := b.body.Map("Outputs"), Map{}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		included, err := b.included(declared.Map(name))
		if included {
			outputs[name], err = b.evaluate(declared.Map(name)["Value"], resolver)
		}
		if err != nil {
			return nil, fmt.Errorf("output %s: %w", name, err)
		}
	}
	return outputs, nil
}

// references is a resolver that records which resources are used.
type references map[string]bool

func (r references) Ref(id string) Value {
	r[id] = true
	return Text(id)
}

func (r references) Attribute(id, _ string) (Value, error) { return r.Ref(id), nil }
