package template

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Mask is what CloudFormation shows in place of a NoEcho value.
const Mask = "****"

// Parameter is a bound parameter as DescribeStacks shows it.
type Parameter struct {
	Name, Value string
	// Resolved is what Systems Manager held under the key in Value. It is nil for other types.
	Resolved *string
}

func (b *Bound) bindParameters(given map[string]string) error {
	declared := b.body.Map("Parameters")
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if declared[name] == nil {
			return fmt.Errorf("parameter %s does not exist in the template", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		declaration := declared.Map(name)
		value, ok := given[name]
		if !ok {
			if declaration["Default"] == nil {
				return fmt.Errorf("parameter %s must have a value", name)
			}
			value = declaration.Text("Default")
		}
		if err := b.bindParameter(name, value, declaration); err != nil {
			return fmt.Errorf("parameter %s %w", name, err)
		}
	}
	return nil
}

func (b *Bound) bindParameter(name, value string, declaration Map) error {
	kind := declaration.Text("Type")
	if err := CheckParameter(value, declaration); err != nil {
		return err
	}
	shown := Parameter{Name: name, Value: value}
	if strings.HasPrefix(kind, "AWS::SSM::Parameter::") {
		stored, err := b.stored(name, value)
		if err != nil {
			return fmt.Errorf("names %s, which cannot be fetched from Parameter Store: %w", value, err)
		}
		if inner, ok := strings.CutPrefix(kind, "AWS::SSM::Parameter::Value<"); ok {
			kind = strings.TrimSuffix(inner, ">")
			value = stored
			shown.Resolved = &stored
		}
	}
	b.values[name] = parameterValue(kind, value)
	if strings.EqualFold(declaration.Text("NoEcho"), "true") {
		b.hidden[name] = true
		shown.Value = Mask
		if shown.Resolved != nil {
			shown.Resolved = new(Mask)
		}
	}
	b.Parameters = append(b.Parameters, shown)
	return nil
}

// stored is what an SSM-typed parameter reads under a key.
func (b *Bound) stored(name, key string) (string, error) {
	if value, ok := b.account.Resolved[name]; ok {
		return value, nil
	}
	return b.account.Parameter(key)
}

func parameterValue(kind, value string) Value {
	if kind != "CommaDelimitedList" && !strings.HasPrefix(kind, "List<") {
		return Text(value)
	}
	list := List{}
	for member := range strings.SplitSeq(value, ",") {
		list = append(list, Text(strings.TrimSpace(member)))
	}
	return list
}

// CheckParameter applies a parameter's constraints to its value, or to each member if that is a list.
func CheckParameter(text string, declaration Map) error {
	value := parameterValue(declaration.Text("Type"), text)
	allowed := declaration.Texts("AllowedValues")
	expression := declaration.Text("AllowedPattern")
	// CloudFormation's patterns are Java's. One that Go cannot compile, as for a lookahead, is not checked.
	pattern, err := regexp.Compile("^(?:" + expression + ")$")
	hasPattern := expression != "" && err == nil
	for _, member := range members[Text](value) {
		if len(allowed) > 0 && !slices.Contains(allowed, string(member)) {
			return fmt.Errorf("must be one of %v", allowed)
		}
		if hasPattern && !pattern.MatchString(string(member)) {
			return fmt.Errorf("must match pattern %s", expression)
		}
	}
	return nil
}
