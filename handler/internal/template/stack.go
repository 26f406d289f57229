package template

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Stack is a template with values for its parameters.
type Stack struct {
	Body Value
	// Known gives what Ref returns: for parameters, pseudo parameters and resources that exist.
	Known map[string]string
}

// Resource is a resource whose condition holds, or cannot be told.
type Resource struct {
	ID, Type string
	Value
}

// Resources lists those of some types, in order.
func (s Stack) Resources(types ...string) (found []Resource) {
	declared := s.Body.At("Resources").Members
	for _, id := range slices.Sorted(maps.Keys(declared)) {
		r := Resource{id, declared[id].At("Type").String(), declared[id]}
		if holds, err := s.holds(r.At("Condition"), 0); slices.Contains(types, r.Type) && (holds || err != nil) {
			found = append(found, r)
		}
	}
	return found
}

// Evaluate resolves the intrinsic functions in a value, or says which cannot be.
func (s Stack) Evaluate(v Value) (out Value, err error) {
	for name, argument := range v.Members {
		if len(v.Members) == 1 && (name == "Ref" || strings.HasPrefix(name, "Fn::")) {
			return s.call(name, argument)
		}
	}
	switch {
	case v.Members != nil:
		out.Members = map[string]Value{}
		for _, name := range slices.Sorted(maps.Keys(v.Members)) {
			if out.Members[name], err = s.Evaluate(v.Members[name]); err != nil {
				return Value{}, fmt.Errorf("%s: %w", name, err)
			}
		}
	case v.Items != nil:
		out.Items = make([]Value, len(v.Items))
		for i, item := range v.Items {
			if out.Items[i], err = s.Evaluate(item); err != nil {
				return Value{}, err
			}
		}
		out.Items = slices.DeleteFunc(out.Items, func(item Value) bool { return !item.Given() })
	case v.Float:
		return Text(trailingZeros.ReplaceAllString(v.String(), "$1")), nil // As CloudFormation reads it.
	case strings.Contains(v.String(), "{{resolve:"):
		return Value{}, errors.New("the value of a dynamic reference is known only to CloudFormation")
	default:
		return v, nil
	}
	return out, nil
}

var (
	substitution  = regexp.MustCompile(`\$\{([^}!][^}]*)\}`)
	trailingZeros = regexp.MustCompile(`(\.\d+?)0+$`)
)

func (s Stack) call(name string, argument Value) (Value, error) {
	if name == "Fn::If" && len(argument.Items) == 3 {
		holds, err := s.holds(argument.Items[0], 0)
		if err != nil {
			return Value{}, err
		}
		if holds {
			return s.Evaluate(argument.Items[1])
		}
		return s.Evaluate(argument.Items[2])
	}
	argument, err := s.Evaluate(argument)
	if err != nil {
		return Value{}, err
	}
	args := argument.Items
	if args == nil {
		args = []Value{argument}
	}
	args = append(args, Value{}, Value{}, Value{})
	switch first := args[0].String(); name {
	case "Ref":
		return s.ref(first)
	case "Fn::GetAtt":
		return s.ref(strings.TrimSuffix(first+"."+args[1].String(), "."))
	case "Fn::Sub":
		return s.substitute(first, args[1])
	case "Fn::Join":
		parts := make([]string, len(args[1].Items))
		for i, item := range args[1].Items {
			parts[i] = item.String()
		}
		return bounded(strings.Join(parts, first[:min(len(first), maxText)]))
	case "Fn::Split":
		return split(args[1].String(), first), nil
	case "Fn::Select":
		if i, err := strconv.Atoi(first); err == nil && i >= 0 && i < len(args[1].Items) {
			return args[1].Items[i], nil
		}
	case "Fn::FindInMap":
		if found := s.Body.At("Mappings", first, args[1].String(), args[2].String()); found.Given() && found.Members == nil {
			return Stack{}.Evaluate(found)
		}
	}
	return Value{}, fmt.Errorf("the value of %s is known only to CloudFormation", name)
}

// maxText keeps nested substitutions from growing without end.
const maxText = 1 << 16

func bounded(text string) (Value, error) {
	if len(text) > maxText {
		return Value{}, fmt.Errorf("a value grows past the limit of %d characters", maxText)
	}
	return Text(text), nil
}

func (s Stack) substitute(text string, variables Value) (Value, error) {
	var failure error
	size := 0
	text = substitution.ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		v := variables.At(name)
		if !v.Given() && failure == nil {
			v, failure = s.ref(name)
		}
		if size += len(v.String()); size > 2*maxText {
			return ""
		}
		return v.String()
	})
	if failure != nil {
		return Value{}, failure
	}
	return bounded(strings.ReplaceAll(text, "${!", "${"))
}

// namedBy gives the property that Ref returns, for a resource that need not exist yet.
var namedBy = map[string]string{
	"AWS::EKS::Cluster": "Name", "AWS::EKS::Nodegroup": "NodegroupName", "AWS::AutoScaling::AutoScalingGroup": "AutoScalingGroupName",
	"AWS::CloudWatch::Alarm": "AlarmName", "AWS::Lambda::Function": "FunctionName",
}

func (s Stack) ref(name string) (Value, error) {
	parameter, resource := s.Body.At("Parameters", name), s.Body.At("Resources", name)
	text, known := s.Known[name]
	kind := parameter.At("Type").String()
	switch property := resource.At("Properties", namedBy[resource.At("Type").String()]); {
	case name == "AWS::NoValue":
		return Value{}, nil
	case known:
	case parameter.At("Default").Scalar != nil && !strings.HasPrefix(kind, "AWS::SSM::"):
		v, _ := s.Evaluate(parameter.At("Default"))
		text = v.String()
	case parameter.Given():
		return Value{}, fmt.Errorf("parameter %s has no value", name)
	case property.Given():
		// Without the resources, a name cannot lead back to itself.
		return Stack{Value{Members: map[string]Value{"Parameters": s.Body.At("Parameters")}}, s.Known}.Evaluate(property)
	default:
		return Value{}, fmt.Errorf("the value of %s is known only to its stack", name)
	}
	if kind == "CommaDelimitedList" || strings.HasPrefix(kind, "List<") {
		return split(text, ","), nil
	}
	return Text(text), nil
}

func split(text, separator string) Value {
	list := Value{Items: []Value{}}
	for part := range strings.SplitSeq(text, separator) {
		list.Items = append(list.Items, Text(strings.TrimSpace(part)))
	}
	return list
}

// holds evaluates a condition, given by its name or written out. None holds.
func (s Stack) holds(c Value, depth int) (bool, error) {
	switch {
	case depth > 10:
		return false, errors.New("conditions are nested deeper than the limit of 10")
	case !c.Given() && depth == 0:
		return true, nil
	case c.Scalar != nil:
		return s.holds(s.Body.At("Conditions", c.String()), depth+1)
	case c.At("Condition").Given():
		return s.holds(c.At("Condition"), depth)
	case c.At("Fn::Equals").Given():
		plain := Stack{Value{Members: map[string]Value{"Parameters": s.Body.At("Parameters"), "Mappings": s.Body.At("Mappings")}}, s.Known}
		sides, err := plain.Evaluate(c.At("Fn::Equals"))
		return len(sides.Items) == 2 && sides.Items[0].String() == sides.Items[1].String(), err
	}
	for _, operator := range []string{"Fn::Not", "Fn::And", "Fn::Or"} {
		for _, operand := range c.At(operator).Items {
			holds, err := s.holds(operand, depth+1)
			if err != nil || operator == "Fn::Not" {
				return !holds, err
			}
			if holds == (operator == "Fn::Or") {
				return holds, nil
			}
		}
		if c.At(operator).Given() {
			return operator == "Fn::And", nil
		}
	}
	return false, errors.New("a condition is not defined")
}

// Mentions lists the parameters and resources that a value refers to.
func Mentions(v Value) (names []string) {
	for function, argument := range v.Members {
		first := argument.String()
		if len(argument.Items) > 0 {
			first = argument.Items[0].String()
		}
		switch function {
		case "Ref", "Fn::GetAtt":
			names = append(names, first)
		case "Fn::Sub":
			for _, match := range substitution.FindAllStringSubmatch(first, -1) {
				names = append(names, match[1])
			}
		}
		names = append(names, Mentions(argument)...)
	}
	for _, item := range v.Items {
		names = append(names, Mentions(item)...)
	}
	for i, name := range names {
		names[i], _, _ = strings.Cut(name, ".")
	}
	return names
}
