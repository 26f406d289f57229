package replica

import (
	"maps"
	"regexp"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/stackcopy"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// Stack renames a change in place, to fit the renamed capture. Logical IDs and the names of parameters stay.
func (r *Renamer) Stack(change *stackcopy.Rehearsal) {
	for i := range change.Stacks {
		stack := &change.Stacks[i]
		stack.Name = r.rename(stack.Name)
		stack.Resources = mapValues(stack.Resources, r.rename)
	}
	// These are names too, and the templates must follow them.
	for _, name := range slices.Concat(sortedKeys(change.Exports), sortedKeys(change.Parameters), []string{change.ImageParameterPrefix}) {
		r.rename(name)
	}
	for i := range change.Stacks {
		stack := &change.Stacks[i]
		stack.Parameters = mapValues(stack.Parameters, r.renameKnown)
		stack.Resolved = mapValues(stack.Resolved, r.renameKnown)
		stack.Inline = r.inline(stack.Inline)
	}
	for _, step := range []*scenario.Step{&change.Deploy, &change.Failing} {
		step.Stack = r.renameKnown(step.Stack)
		step.Deploy.Parameters = mapValues(step.Deploy.Parameters, r.renameKnown)
		step.Deploy.Inline = r.inline(step.Deploy.Inline)
	}
	change.Exports = r.renameKnownMap(change.Exports)
	change.Parameters = r.renameKnownMap(change.Parameters)
	change.ImageParameterPrefix = r.renameKnown(change.ImageParameterPrefix)
}

func (r *Renamer) inline(from scenario.Inline) scenario.Inline {
	return scenario.Inline{Body: r.body(from.Body), NestedBodies: mapValues(from.NestedBodies, r.body)}
}

func (r *Renamer) body(from template.Map) template.Map {
	body := r.object(from)
	for _, declaration := range body.Map("Parameters") {
		if fields, ok := declaration.(template.Map); ok {
			delete(fields, "AllowedPattern") // A made-up word need not match it.
		}
	}
	// A mapping is looked up by values, so its keys follow them.
	for name, mapping := range body.Map("Mappings") {
		body.Map("Mappings")[name] = r.keys(mapping)
	}
	return body
}

func (r *Renamer) keys(v template.Value) template.Value {
	object, ok := v.(template.Map)
	if !ok {
		return v
	}
	renamed := template.Map{}
	for key, member := range object {
		renamed[r.renameKnown(key)] = r.keys(member)
	}
	return renamed
}

func (r *Renamer) object(from template.Map) template.Map {
	renamed := template.Map{}
	for key, member := range from {
		switch list, isList := member.(template.List); {
		case slices.Contains([]string{"Type", "Ref", "Fn::GetAtt", "DependsOn", "Condition", "TemplateURL", "Transform", "AmiType"}, key) && isName(member):
			renamed[key] = member
		case (key == "Fn::If" || key == "Fn::FindInMap") && isList && len(list) > 0:
			renamed[key] = append(template.List{list[0]}, r.list(list[1:])...)
		default:
			renamed[key] = r.value(member)
		}
	}
	return renamed
}

// isName is false for a resource or a parameter that happens to be called Type, for example.
func isName(v template.Value) bool {
	_, isObject := v.(template.Map)
	return !isObject
}

func (r *Renamer) list(from template.List) (renamed template.List) {
	for _, member := range from {
		renamed = append(renamed, r.value(member))
	}
	return renamed
}

// literal matches a variable of Fn::Sub, or the text between two.
var literal = regexp.MustCompile(`\$\{[^}]*\}|[^$]+`)

func (r *Renamer) value(v template.Value) template.Value {
	switch v := v.(type) {
	case template.Map:
		return r.object(v)
	case template.List:
		return r.list(v)
	case template.Text:
		return template.Text(literal.ReplaceAllStringFunc(string(v), func(part string) string {
			if part[0] == '$' {
				return part
			}
			return r.renameKnown(part)
		}))
	}
	return v
}

func (r *Renamer) renameKnownMap(texts map[string]string) map[string]string {
	renamed := map[string]string{}
	for key, value := range texts {
		renamed[r.renameKnown(key)] = r.renameKnown(value)
	}
	return renamed
}

func mapValues[V any](from map[string]V, change func(V) V) map[string]V {
	changed := map[string]V{}
	for _, key := range sortedKeys(from) {
		changed[key] = change(from[key])
	}
	return changed
}

// sortedKeys makes the made-up words the same in every run.
func sortedKeys[V any](from map[string]V) []string { return slices.Sorted(maps.Keys(from)) }
