package template

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var substitution = regexp.MustCompile(`\$\{[^}]+\}`)

// Resolver answers for the resources of a stack.
type Resolver interface {
	Ref(id string) Value
	Attribute(id, name string) (Value, error)
}

// Evaluate resolves every intrinsic function in a resource's properties.
func (b *Bound) Evaluate(properties Map, resolver Resolver) (Map, error) {
	v, err := b.evaluateFully(properties, resolver)
	evaluated, _ := v.(Map)
	return evaluated, err
}

// Show evaluates properties as stack events show them: without the values of NoEcho parameters.
func (b *Bound) Show(properties Map, resolver Resolver) (Map, error) {
	return b.Evaluate(properties, masking{resolver})
}

// masking marks an evaluation that hides NoEcho values. Conditions still see them.
type masking struct{ Resolver }

func (b *Bound) evaluateFully(v Value, resolver Resolver) (Value, error) {
	v, err := b.evaluate(v, resolver)
	return mapScalars(v, func(text string) string { return text }), err
}

func (b *Bound) evaluate(v Value, resolver Resolver) (Value, error) {
	switch v := v.(type) {
	case List:
		list := List{}
		for _, member := range v {
			evaluated, err := b.evaluate(member, resolver)
			if err != nil {
				return nil, err
			}
			if evaluated != nil {
				list = append(list, evaluated)
			}
		}
		return list, nil
	case Map:
		object := Map{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if v.IsIntrinsic() {
				return b.call(key, v[key], resolver)
			}
			evaluated, err := b.evaluate(v[key], resolver)
			if err != nil {
				return nil, err
			}
			if evaluated != nil {
				object[key] = evaluated
			}
		}
		return object, nil
	}
	return v, nil
}

func (b *Bound) call(name string, argument Value, resolver Resolver) (Value, error) {
	if branches, _ := argument.(List); name == "Fn::If" && len(branches) == 3 {
		holds, err := b.condition(Map{"Condition": branches[0]}, 0)
		if err != nil {
			return nil, err
		}
		if holds {
			return b.evaluate(branches[1], resolver)
		}
		return b.evaluate(branches[2], resolver)
	}
	argument, err := b.evaluate(argument, resolver)
	if err != nil {
		return nil, err
	}
	args, ok := argument.(List)
	if !ok {
		args = List{argument}
	}
	switch name + "/" + strconv.Itoa(len(args)) {
	case "Ref/1", "Fn::GetAtt/1":
		return b.lookUp(Format(args[0]), resolver)
	case "Fn::GetAtt/2":
		return b.lookUp(Format(args[0])+"."+Format(args[1]), resolver)
	case "Fn::Sub/1":
		return b.substitute(Format(args[0]), nil, resolver)
	case "Fn::Sub/2":
		variables, _ := args[1].(Map)
		return b.substitute(Format(args[0]), variables, resolver)
	}
	result, err := b.apply(name, argument)
	if err == nil {
		return result, nil
	}
	_, dry := resolver.(references)
	_, masked := resolver.(masking)
	switch {
	case masked:
		return Text(Mask), nil
	case !errors.Is(err, errNoResult):
		return nil, err
	case dry: // The arguments may depend on a resource that does not exist yet.
		return Text(""), nil
	}
	return nil, fmt.Errorf("%s finds nothing for %s", name, Format(args))
}

// lookUp resolves a parameter, a resource, or Resource.Attribute.
func (b *Bound) lookUp(name string, resolver Resolver) (Value, error) {
	if _, masked := resolver.(masking); masked && b.hidden[name] {
		return Text(Mask), nil
	}
	if v, ok := b.values[name]; ok || name == "AWS::NoValue" {
		return v, nil
	}
	id, attribute, dotted := strings.Cut(name, ".")
	if _, ok := b.Resources[id]; !ok || resolver == nil {
		return nil, fmt.Errorf("template format error: unresolved reference %s", name)
	}
	if dotted {
		return resolver.Attribute(id, attribute)
	}
	return resolver.Ref(id), nil
}

func (b *Bound) substitute(text string, variables Map, resolver Resolver) (Value, error) {
	var failure error
	length := 0
	result := substitution.ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		if literal, ok := strings.CutPrefix(name, "!"); ok {
			return "${" + literal + "}"
		}
		if length > maxText {
			failure = errTooLong
			return ""
		}
		v, ok := variables[name]
		if !ok {
			var err error
			v, err = b.lookUp(name, resolver)
			failure = cmp.Or(failure, err)
		}
		part := Format(v)
		length += len(part)
		return part
	})
	return Text(result), failure
}

// included reports whether a resource or an output has no condition, or one that holds.
func (b *Bound) included(declaration Map) (bool, error) {
	if declaration["Condition"] == nil {
		return true, nil
	}
	return b.condition(Map{"Condition": declaration["Condition"]}, 0)
}

func (b *Bound) namedCondition(name string, depth int) (bool, error) {
	if holds, known := b.holding[name]; known {
		return holds, nil
	}
	holds, err := b.condition(b.body.Map("Conditions").Map(name), depth+1)
	if err == nil {
		b.holding[name] = holds
	}
	return holds, err
}

func (b *Bound) condition(expression Map, depth int) (bool, error) {
	if depth > 50 {
		return false, errors.New("template format error: conditions refer to each other")
	}
	if name := expression.Text("Condition"); name != "" && b.body.Map("Conditions")[name] != nil {
		return b.namedCondition(name, depth)
	}
	if expression["Fn::Equals"] != nil {
		v, err := b.evaluate(expression["Fn::Equals"], nil)
		sides, _ := v.(List)
		return len(sides) == 2 && Equal(sides[0], sides[1]), err
	}
	for _, operator := range []string{"Fn::And", "Fn::Or", "Fn::Not"} {
		operands, holding := expression.Maps(operator), 0
		for _, operand := range operands {
			holds, err := b.condition(operand, depth+1)
			if err != nil {
				return false, err
			}
			if holds {
				holding++
			}
		}
		if len(operands) > 0 {
			return map[string]bool{"Fn::And": holding == len(operands), "Fn::Or": holding > 0, "Fn::Not": holding == 0}[operator], nil
		}
	}
	return false, fmt.Errorf("template format error: unresolved condition %s", Format(expression))
}
