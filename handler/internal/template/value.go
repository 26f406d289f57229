// Package template reads the YAML and JSON that people write, and works out from a CloudFormation
// template what its stack will contain. What only CloudFormation can know stays Unresolved.
package template

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Value is a scalar, a list or a mapping. A scalar keeps the spelling that it has in the file.
// The zero Value is absent, and has no members.
type Value struct {
	Scalar  *string
	Items   []Value
	Members map[string]Value
	// Unresolved takes the place of the others in an evaluated value that is not known.
	Unresolved *Unresolved
	// Origin is set on what Ref or Fn::GetAtt gives for a resource, known or not.
	Origin Origin

	// float is set on an unquoted decimal, from which CloudFormation drops trailing zeros.
	float bool
	// repeated is set on a mapping that gives a key twice.
	repeated error
}

// Origin is a resource, and the attribute of it that was read. Ref reads none.
type Origin struct {
	Resource  *Resource
	Attribute string
}

// Unresolved is an expression whose value is not known.
type Unresolved struct {
	Expression, Reason string
	// Subject is the parameter or resource whose Ref would be the whole value. It is a key for Source.Assumed.
	Subject string

	// outline is the text as far as it is known, which distinguishes an edited expression from the same one.
	outline string
	// fragments are the known parts of a text, with an unresolved one between each two.
	fragments []string
	// encoded means that the text is then put into base64.
	encoded bool
}

// rulesOut reports whether no values of its unresolved parts could make the expression give a text.
func (u *Unresolved) rulesOut(text string) bool {
	if u.encoded {
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return false
		}
		text = string(decoded)
	}
	if len(u.fragments) == 0 || text == masked {
		return false
	}
	last := len(u.fragments) - 1
	text, begins := strings.CutPrefix(text, u.fragments[0])
	text, ends := strings.CutSuffix(text, u.fragments[last])
	matches := begins && ends
	for _, fragment := range u.fragments[1:last] {
		if matches {
			_, text, matches = strings.Cut(text, fragment)
		}
	}
	return !matches
}

func (u *Unresolved) Error() string {
	return fmt.Sprintf("%.200s cannot be resolved: %.400s", u.Expression, u.Reason)
}

func unresolved(expression, reason string) Value {
	outline := "${" + strings.TrimPrefix(expression, "!Ref ") + "}"
	return Value{Unresolved: &Unresolved{Expression: expression, Reason: reason, outline: outline}}
}

// Text makes a scalar.
func Text(text string) Value { return Value{Scalar: &text} }

// String is the scalar, or empty.
func (v Value) String() string {
	if v.Scalar == nil {
		return ""
	}
	return *v.Scalar
}

// Given reports whether there is a value, known or not.
func (v Value) Given() bool {
	return v.Scalar != nil || v.Items != nil || v.Members != nil || v.Unresolved != nil
}

// At follows a path of members. Every member of an unresolved value is unresolved.
func (v Value) At(path ...string) Value {
	for _, name := range path {
		if v.Unresolved != nil {
			break
		}
		v = v.Members[name]
	}
	return v
}

// With returns a copy that has the value at a path of members. The zero Value removes the member.
func (v Value) With(value Value, path ...string) Value {
	if len(path) == 0 {
		return value
	}
	members := map[string]Value{}
	maps.Copy(members, v.Members)
	members[path[0]] = v.Members[path[0]].With(value, path[1:]...)
	if !members[path[0]].Given() {
		delete(members, path[0])
	}
	return Value{Members: members}
}

// Names lists the members in order.
func (v Value) Names() []string { return slices.Sorted(maps.Keys(v.Members)) }

// Wire is the value in the form that encoding/json gives.
func (v Value) Wire() any {
	switch {
	case v.Members != nil:
		object := map[string]any{}
		for name, member := range v.Members {
			object[name] = member.Wire()
		}
		return object
	case v.Items != nil:
		list := make([]any, len(v.Items))
		for i, item := range v.Items {
			list[i] = item.Wire()
		}
		return list
	case v.Scalar != nil:
		return *v.Scalar
	default:
		return nil
	}
}

// find returns the first value that matches: v itself, or one inside it.
func (v Value) find(match func(Value) bool) (Value, bool) {
	if match(v) {
		return v, true
	}
	for _, item := range v.Items {
		if found, ok := item.find(match); ok {
			return found, true
		}
	}
	for _, name := range v.Names() {
		if found, ok := v.Members[name].find(match); ok {
			return found, true
		}
	}
	return Value{}, false
}

// Err is the first part of the value that is unresolved, or nil.
func (v Value) Err() error {
	if found, ok := v.find(func(v Value) bool { return v.Unresolved != nil }); ok {
		return found.Unresolved
	}
	return nil
}

// RepeatedKey names the first key that the value gives twice, or is nil. The last of the two has won.
func (v Value) RepeatedKey() error {
	found, _ := v.find(func(v Value) bool { return v.repeated != nil })
	return found.repeated
}

// Differs reports whether two evaluated values are known to differ. An unresolved part may be
// equal to anything, but the known text around it must match.
func Differs(a, b Value) bool {
	switch {
	case a.Unresolved != nil && b.Unresolved != nil:
		return a.Unresolved.outline != b.Unresolved.outline
	case a.Unresolved != nil:
		return a.Unresolved.rulesOut(b.String())
	case b.Unresolved != nil:
		return b.Unresolved.rulesOut(a.String())
	case a.String() != b.String():
		return true
	}
	same := func(a, b Value) bool { return !Differs(a, b) }
	if !slices.EqualFunc(a.Items, b.Items, same) {
		return true
	}
	return slices.ContainsFunc(slices.Concat(a.Names(), b.Names()), func(name string) bool {
		return Differs(a.Members[name], b.Members[name])
	})
}
