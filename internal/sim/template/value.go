package template

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Value is a [Text], a [List] or a [Map]; nil is AWS::NoValue. There are no numbers or booleans,
// because CloudFormation hands every scalar to a handler as a string.
type Value interface{ value() }

// Text is a scalar.
type Text string

// List is a sequence.
type List []Value

// Map is an object.
type Map map[string]Value

// Opaque is an attribute that the simulator does not model. Functions take it for a scalar or for a
// list of any length, as they need. In their result it is a [Text].
type Opaque string

func (Opaque) value() {}
func (Text) value()   {}
func (List) value()   {}
func (Map) value()    {}

// Equal reports whether two values are the same.
func Equal(a, b Value) bool { return reflect.DeepEqual(a, b) }

// Format renders a scalar as it is and anything else as JSON.
func Format(v Value) string {
	switch v := v.(type) {
	case Text:
		return string(v)
	case Opaque:
		return string(v)
	}
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err) // Strings, slices and maps always encode.
	}
	return string(encoded)
}

// mapScalars copies a value, with each scalar changed and made a [Text].
func mapScalars(v Value, change func(string) string) Value {
	switch v := v.(type) {
	case nil:
		return nil
	case List:
		list := List{}
		for _, member := range v {
			list = append(list, mapScalars(member, change))
		}
		return list
	case Map:
		object := Map{}
		for key, member := range v {
			object[key] = mapScalars(member, change)
		}
		return object
	}
	return Text(change(Format(v)))
}

// Text returns a scalar member, or the empty string.
func (m Map) Text(key string) string {
	text, _ := m[key].(Text)
	return string(text)
}

// Map returns an object member, or nil.
func (m Map) Map(key string) Map {
	member, _ := m[key].(Map)
	return member
}

// IsIntrinsic reports whether the object is a call of an intrinsic function.
func (m Map) IsIntrinsic() bool {
	for key := range m {
		return len(m) == 1 && (key == "Ref" || strings.HasPrefix(key, "Fn::"))
	}
	return false
}

// Texts returns a member that is a scalar or a list of them.
func (m Map) Texts(key string) []string {
	var texts []string
	for _, text := range members[Text](m[key]) {
		texts = append(texts, string(text))
	}
	return texts
}

// Maps returns a member that is an object or a list of them.
func (m Map) Maps(key string) []Map { return members[Map](m[key]) }

func members[T Value](v Value) []T {
	list, ok := v.(List)
	if !ok {
		list = List{v}
	}
	var found []T
	for _, member := range list {
		if t, ok := member.(T); ok {
			found = append(found, t)
		}
	}
	return found
}

// UnmarshalYAML keeps every scalar as it was written, unlike [Parse].
func (m *Map) UnmarshalYAML(node *yaml.Node) error {
	v, err := fromYAML(node, false)
	if err != nil {
		return err
	}
	var ok bool
	if *m, ok = v.(Map); !ok {
		return fmt.Errorf("line %d: expected keys and values", node.Line)
	}
	return nil
}

// UnmarshalJSON reads a handler's resource model.
func (m *Map) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var decoded any
	err := decoder.Decode(&decoded)
	*m, _ = fromJSON(decoded).(Map)
	return err
}

func fromJSON(decoded any) Value {
	switch decoded := decoded.(type) {
	case nil:
		return nil
	case []any:
		list := List{}
		for _, member := range decoded {
			list = append(list, fromJSON(member))
		}
		return list
	case map[string]any:
		object := Map{}
		for key, member := range decoded {
			object[key] = fromJSON(member)
		}
		return object
	default:
		return Text(fmt.Sprint(decoded))
	}
}

// fromYAML spells out short-form intrinsics. With asNumbers it reads an unquoted 1.30 as
// CloudFormation does, which makes it 1.3.
func fromYAML(node *yaml.Node, asNumbers bool) (Value, error) {
	v, err := untagged(node, asNumbers)
	if err != nil {
		return nil, err
	}
	return spelledOut(node.Tag, v), nil
}

// spelledOut gives the long form of a function, if the tag is its short form.
func spelledOut(tag string, v Value) Value {
	if !strings.HasPrefix(tag, "!") || strings.HasPrefix(tag, "!!") {
		return v
	}
	name := tag[1:]
	if name != "Ref" && name != "Condition" {
		name = "Fn::" + name
	}
	return Map{name: v}
}

func untagged(node *yaml.Node, asNumbers bool) (Value, error) {
	if node.Kind == yaml.AliasNode {
		return nil, fmt.Errorf("line %d: YAML aliases are not allowed in CloudFormation templates", node.Line)
	}
	if node.Kind == yaml.ScalarNode {
		if number, err := strconv.ParseFloat(node.Value, 64); err == nil && asNumbers && node.Tag == "!!float" {
			return Text(strconv.FormatFloat(number, 'f', -1, 64)), nil
		}
		if node.Tag == "!!null" {
			return nil, fmt.Errorf("line %d: null values are not allowed in templates", node.Line)
		}
		return Text(node.Value), nil
	}
	list := make(List, len(node.Content))
	for i, child := range node.Content {
		var err error
		if list[i], err = fromYAML(child, asNumbers); err != nil {
			return nil, err
		}
	}
	if node.Kind == yaml.SequenceNode {
		return list, nil
	}
	object := Map{}
	for i := 0; i+1 < len(list); i += 2 {
		key := node.Content[i]
		if object[key.Value] != nil {
			return nil, fmt.Errorf("line %d: %q is given twice", key.Line, key.Value)
		}
		object[key.Value] = list[i+1]
	}
	return object, nil
}
