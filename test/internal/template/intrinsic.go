package template

import (
	"cmp"
	"encoding/base64"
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
	v, err := b.evaluate(properties, resolver)
	evaluated, _ := v.(Map)
	return evaluated, err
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
	_, dry := resolver.(references)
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
	case "Fn::Join/2":
		return Text(strings.Join(Map{"": args[1]}.Texts(""), Format(args[0]))), nil
	case "Fn::Split/2":
		return split(Format(args[1]), Format(args[0])), nil
	case "Fn::Base64/1":
		return Text(base64.StdEncoding.EncodeToString([]byte(Format(args[0])))), nil
	case "Fn::GetAZs/1":
		region := b.values.Text("AWS::Region")
		return List{Text(region + "a"), Text(region + "b"), Text(region + "c")}, nil
	case "Fn::Select/2":
		list, _ := args[1].(List)
		if i, err := strconv.Atoi(Format(args[0])); err == nil && i >= 0 && i < len(list) {
			return list[i], nil
		}
	case "Fn::FindInMap/3":
		if found := b.body.Map("Mappings").Map(Format(args[0])).Map(Format(args[1]))[Format(args[2])]; found != nil {
			return found, nil
		}
	default:
		return nil, fmt.Errorf("the simulator does not model %s with %d arguments", name, len(args))
	}
	if dry { // the lookup may depend on a resource that does not exist yet
		return Text(""), nil
	}
	return nil, fmt.Errorf("%s finds nothing for %s", name, Format(args))
}

// lookUp resolves a parameter, a resource, or Resource.Attribute.
func (b *Bound) lookUp(name string, resolver Resolver) (Value, error) {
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
	result := substitution.ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		if literal, ok := strings.CutPrefix(name, "!"); ok {
			return "${" + literal + "}"
		}
		if v, ok := variables[name]; ok {
			return Format(v)
		}
		v, err := b.lookUp(name, resolver)
		failure = cmp.Or(failure, err)
		return Format(v)
	})
	return Text(result), failure
}

func split(text, separator string) List {
	list := List{}
	for part := range strings.SplitSeq(text, separator) {
		list = append(list, Text(strings.TrimSpace(part)))
	}
	return list
}

// included reports whether a resource or an output has no condition, or one that holds.
func (b *Bound) included(declaration Map) (bool, error) {
	if declaration["Condition"] == nil {
		return true, nil
	}
	return b.condition(Map{"Condition": declaration["Condition"]}, 0)
}

func (b *Bound) condition(expression Map, depth int) (bool, error) {
	if depth > 50 {
		return false, errors.New("template format error: conditions refer to each other")
	}
	if name := expression.Text("Condition"); name != "" && b.body.Map("Conditions")[name] != nil {
		return b.condition(b.body.Map("Conditions").Map(name), depth+1)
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
