package template

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// isCall reports whether a value is an intrinsic function, or a mapping that a macro adds to.
func isCall(v Value) bool {
	name, _ := call(v)
	return name != ""
}

func call(v Value) (name string, argument Value) {
	if argument, included := v.Members["Fn::Transform"]; included {
		return "Fn::Transform", argument
	}
	for name, argument := range v.Members {
		if len(v.Members) == 1 && (name == "Ref" || strings.HasPrefix(name, "Fn::")) {
			return name, argument
		}
		break
	}
	return "", Value{}
}

var trailingZeros = regexp.MustCompile(`(\.\d+?)0+$`)

// evaluate resolves the intrinsic functions in a value. Those that it cannot stay in it as Unresolved.
func (s *stack) evaluate(v Value) Value {
	if !s.tree.budget.spend(1, len(v.String())) {
		return overBudget()
	}
	switch {
	case isCall(v):
		result := s.apply(call(v))
		if !s.tree.budget.spend(len(result.Items), len(result.String())) {
			return overBudget()
		}
		return s.tree.redacted(result)
	case v.Members != nil:
		mapping := Value{Members: map[string]Value{}}
		for _, name := range v.Names() {
			if member := s.evaluate(v.Members[name]); member.Given() {
				mapping.Members[name] = member
			}
		}
		return mapping
	case v.Items != nil:
		list := Value{Items: []Value{}}
		for _, item := range v.Items {
			if evaluated := s.evaluate(item); evaluated.Given() {
				list.Items = append(list.Items, evaluated)
			}
		}
		return list
	case v.float:
		return Text(trailingZeros.ReplaceAllString(v.String(), "$1")) // As CloudFormation reads it.
	default:
		return v
	}
}

// apply calls a function. Those named here do not need all of their arguments to be known.
func (s *stack) apply(name string, argument Value) Value {
	written := argument.Items
	if written == nil {
		written = []Value{argument}
	}
	switch {
	case name == "Fn::If" && len(written) == 3:
		return s.choose(written[0].String(), written[1], written[2])
	case name == "Fn::Sub" && len(written) > 0:
		return s.substitute(s.evaluate(written[0]), s.evaluate(at(written, 1)))
	case name == "Fn::Join" && len(written) == 2:
		return s.join(s.evaluate(written[0]), s.evaluate(written[1]))
	case name == "Fn::Select" && len(written) == 2:
		return selectItem(s.evaluate(written[0]), s.evaluate(written[1]))
	case name == "Fn::Transform":
		return unresolved("Fn::Transform "+argument.At("Name").String(), "only CloudFormation can run a macro")
	case name == "Fn::ToJsonString":
		return toJSON(s.evaluate(argument))
	case name == "Fn::Base64":
		return encode(s.evaluate(argument))
	case name == "Fn::Length":
		return length(s.evaluate(argument))
	}
	arguments := make([]Value, len(written))
	for i := range written {
		arguments[i] = s.evaluate(written[i])
		if arguments[i].Unresolved != nil {
			return derived(arguments[i], name+" "+arguments[i].outline())
		}
	}
	return s.applyToKnown(name, arguments)
}

func (s *stack) applyToKnown(name string, arguments []Value) Value {
	first, second := at(arguments, 0).String(), at(arguments, 1).String()
	switch name {
	case "Ref":
		return s.lookUp(first)
	case "Fn::GetAtt":
		return s.lookUp(strings.TrimSuffix(first+"."+second, "."))
	case "Fn::Split":
		return s.split(first, second, func(part string) string { return part })
	case "Fn::FindInMap":
		return s.findInMap(first, second, at(arguments, 2).String(), at(arguments, 3))
	case "Fn::ImportValue":
		return s.importValue(first)
	default:
		return unresolved(name, "only CloudFormation has its value")
	}
}

func at(values []Value, i int) Value {
	if i < len(values) {
		return values[i]
	}
	return Value{}
}

// outline is the text as far as it is known.
func (v Value) outline() string {
	if v.Unresolved != nil {
		return v.Unresolved.outline
	}
	return v.String()
}

// derived is a value that is unresolved because one of its parts is.
func derived(part Value, outline string) Value {
	return Value{Unresolved: &Unresolved{Expression: part.Unresolved.Expression, Reason: part.Unresolved.Reason, outline: outline}}
}

func (s *stack) choose(name string, ifTrue, ifFalse Value) Value {
	switch c := s.condition(name); {
	case c.unresolved != nil:
		return derived(Value{Unresolved: c.unresolved}, "Fn::If "+name)
	case c.isTrue:
		return s.evaluate(ifTrue)
	default:
		return s.evaluate(ifFalse)
	}
}

func (s *stack) split(separator, text string, trim func(string) string) Value {
	if !s.tree.budget.spend(strings.Count(text, separator)+1, len(text)) {
		return overBudget()
	}
	list := Value{Items: []Value{}}
	for part := range strings.SplitSeq(text, separator) {
		list.Items = append(list.Items, Text(trim(part)))
	}
	return list
}

func selectItem(index, list Value) Value {
	for _, argument := range []Value{index, list} {
		if argument.Unresolved != nil {
			return derived(argument, "Fn::Select "+index.outline()+" "+list.outline())
		}
	}
	i, err := strconv.Atoi(index.String())
	if err != nil || i < 0 || i >= len(list.Items) {
		return unresolved("!Select "+index.String(), fmt.Sprintf("its list has %d items", len(list.Items)))
	}
	return list.Items[i]
}

func length(list Value) Value {
	if list.Unresolved != nil {
		return derived(list, "Fn::Length "+list.outline())
	}
	return Text(strconv.Itoa(len(list.Items)))
}

// toJSON is exact but for the types of scalars, which are all text here.
func toJSON(v Value) Value {
	text, err := json.Marshal(v.Wire())
	if err != nil {
		return unresolved("Fn::ToJsonString", err.Error())
	}
	result := unresolved("Fn::ToJsonString", "only CloudFormation has the types of its values")
	result.Unresolved.outline = string(text)
	return result
}

func (s *stack) findInMap(name, first, second string, options Value) Value {
	found := s.body.At("Mappings", name, first, second)
	if !found.Given() {
		found = options.At("DefaultValue")
	}
	if !found.Given() {
		return unresolved(fmt.Sprintf("!FindInMap [%s, %s, %s]", name, first, second), "the mappings have no such entry")
	}
	return s.once("!FindInMap "+name+" "+first+" "+second, func() Value { return s.evaluate(found) })
}

func (s *stack) importValue(name string) Value {
	value, err := s.tree.source.Account.Export(name)
	if err == nil {
		return Text(value)
	}
	missing := unresolved("!ImportValue "+name, err.Error())
	missing.Unresolved.Subject = missing.Unresolved.Expression
	return s.tree.orAssumed(missing)
}
