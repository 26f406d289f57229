package stackcopy

import (
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

func isList(parameter template.Map) bool {
	return strings.Contains(parameter.Text("Type"), "List")
}

func isNoEcho(parameter template.Map) bool {
	return strings.EqualFold(parameter.Text("NoEcho"), "true")
}

func readsSSM(parameter template.Map) bool {
	return strings.HasPrefix(parameter.Text("Type"), ssmType)
}

// given is the expression that a nested stack gets for a parameter, or nil.
func (c *scope) given(name string) template.Value {
	if c.parent == nil {
		return nil
	}
	return c.parent.stack.resource(c.id).Map("Properties").Map("Parameters")[name]
}

// noEcho reports whether a name is that of a NoEcho parameter.
func (c *scope) noEcho(name string) bool { return isNoEcho(c.stack.parameter(name)) }

// reduceParameters returns the declarations, and gives the stack its values. The root keeps every
// name, so that a change to any of them can be told from a mistake.
func (c *scope) reduceParameters(out *Stack) template.Map {
	out.Parameters = map[string]string{}
	out.Resolved = map[string]string{}
	declarations := template.Map{}
	for _, name := range slices.Sorted(maps.Keys(c.stack.Template.Map("Parameters"))) {
		declared := c.stack.parameter(name)
		n := c.parameters[name]
		if n == unused && c.parent != nil {
			continue
		}
		if isNoEcho(declared) {
			n = mentioned
		}
		value, hasValue := c.stack.Parameters[name]
		if c.parent != nil {
			value = listed(declared["Default"])
			hasValue = declared["Default"] != nil
		}
		value = masked(value, hasValue, n, c.literals[name])
		// An argument that may be AWS::NoValue needs the default too.
		argument := c.given(name)
		usesValue := argument == nil || slices.Contains(allNames(argument), noValue)
		unknown := (usesValue && isDropped(value)) || isDropped(template.Format(argument))

		declaration := plainDeclaration(declared)
		if n == kept && isDropped(value) && isList(declared) {
			value = droppedList
		}
		if n == kept && !unknown {
			declaration = keptDeclaration(declared)
			if c.parent != nil {
				delete(declaration, "AllowedPattern") // An argument may be an attribute that the simulator makes up.
			}
			if resolved, ok := c.stack.Resolved[name]; ok {
				out.Resolved[name] = resolved
			}
		}
		switch {
		case c.parent == nil:
			out.Parameters[name] = value
		case usesValue:
			declaration["Default"] = template.Text(value)
		}
		declarations[name] = declaration
	}
	return declarations
}

// masked is as much of a value as is needed.
func masked(value string, known bool, n need, literals []string) string {
	matters := n == kept || (n == compared && (value == "" || slices.Contains(literals, value)))
	if known && matters {
		return withoutSecret(value)
	}
	return dropped
}

// plainDeclaration accepts any value, and reads nothing from SSM.
func plainDeclaration(declared template.Map) template.Map {
	declaration := template.Map{"Type": template.Text("String")}
	if isList(declared) {
		declaration["Type"] = template.Text("CommaDelimitedList")
	}
	if isNoEcho(declared) {
		declaration["NoEcho"] = template.Text("true")
	}
	return declaration
}

func keptDeclaration(declared template.Map) template.Map {
	declaration := template.Map{}
	for _, key := range []string{"Type", "AllowedValues", "AllowedPattern"} {
		if declared[key] != nil && !hasSecret(template.Format(declared[key])) {
			declaration[key] = declared[key]
		}
	}
	return declaration
}

// argument keeps what a nested stack needs of an expression for one of its parameters.
func (c *scope) argument(v template.Value, n need, literals []string) template.Value {
	if n == kept {
		return c.apply(scalar, v)
	}
	if text, ok := v.(template.Text); ok {
		return template.Text(masked(string(text), true, n, literals))
	}
	if name := passedOn(v); n == compared && c.comparable(name) {
		for _, literal := range literals {
			c.compare(name, literal)
		}
		return v
	}
	return c.drop(v)
}

// listed gives a list as CloudFormation takes it in a parameter, with commas.
func listed(v template.Value) string {
	list, ok := v.(template.List)
	if !ok {
		text, _ := v.(template.Text)
		return string(text)
	}
	var texts []string
	for _, member := range list {
		texts = append(texts, template.Format(member))
	}
	return strings.Join(texts, ",")
}
