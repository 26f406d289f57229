package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// The limits of [Decode] and [CheckSize], with YAML's aliases expanded.
const (
	maxDepth  = 64
	maxValues = 200_000
	maxBytes  = 16 << 20
)

// Decode reads JSON or YAML as the tools in front of CloudFormation do, and so takes more than
// [Parse]: aliases, merge keys, a repeated key, of which the last wins, and null, which is left out.
// A number stays as it is written.
func Decode(source []byte) (Value, error) {
	decode := decodeYAML
	if json.Valid(source) {
		decode = decodeJSON
	}
	v, err := decode(source)
	if err == nil && v == nil {
		return nil, errors.New("it is empty")
	}
	return v, err
}

func decodeJSON(source []byte) (Value, error) {
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.UseNumber()
	var decoded any
	if err := decoder.Decode(&decoded); err != nil {
		return nil, err
	}
	v := fromJSON(decoded)
	if err := CheckSize(v); err != nil {
		return nil, err
	}
	return withoutNulls(v), nil
}

func withoutNulls(v Value) Value {
	switch v := v.(type) {
	case List:
		list := List{}
		for _, member := range v {
			if member != nil {
				list = append(list, withoutNulls(member))
			}
		}
		return list
	case Map:
		object := Map{}
		for key, member := range v {
			if member != nil {
				object[key] = withoutNulls(member)
			}
		}
		return object
	}
	return v
}

func decodeYAML(source []byte) (Value, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	var document, more yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&more); err == nil && more.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("line %d: a second document begins", more.Line)
	}
	return new(size).decode(document.Content[0], 0)
}

// size counts what a document holds.
type size struct{ values, bytes int }

func (s *size) add(text string, depth int) error {
	s.values++
	s.bytes += len(text)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("it is nested deeper than the limit of %d levels", maxDepth)
	case s.values > maxValues:
		return fmt.Errorf("it has more than the limit of %d values", maxValues)
	case s.bytes > maxBytes:
		return fmt.Errorf("it holds more than the limit of %d MiB", maxBytes>>20)
	}
	return nil
}

// CheckSize refuses a value that is too large or too deep to be a template.
func CheckSize(v Value) error { return new(size).measure(v, "", 0) }

func (s *size) measure(v Value, key string, depth int) error {
	text, _ := v.(Text)
	if err := s.add(key+string(text), depth); err != nil {
		return err
	}
	list, _ := v.(List)
	for _, member := range list {
		if err := s.measure(member, "", depth+1); err != nil {
			return err
		}
	}
	object, _ := v.(Map)
	for key, member := range object {
		if err := s.measure(member, key, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (s *size) decode(node *yaml.Node, depth int) (Value, error) {
	if err := s.add(node.Value, depth); err != nil {
		return nil, err
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return s.decode(node.Alias, depth+1)
	case node.Tag == "!!null":
		return nil, nil
	case node.Kind == yaml.ScalarNode:
		return spelledOut(node.Tag, Text(node.Value)), nil
	}
	children := make(List, len(node.Content))
	for i, child := range node.Content {
		var err error
		if children[i], err = s.decode(child, depth+1); err != nil {
			return nil, err
		}
	}
	if node.Kind == yaml.MappingNode {
		return spelledOut(node.Tag, merged(node.Content, children)), nil
	}
	list := List{}
	for _, child := range children {
		if child != nil {
			list = append(list, child)
		}
	}
	return spelledOut(node.Tag, list), nil
}

// merged makes an object of alternating keys and values. Its own members win over those of a merge key.
func merged(nodes []*yaml.Node, values List) Map {
	object := Map{}
	var inherited []Map
	for i := 0; i+1 < len(nodes); i += 2 {
		switch {
		case nodes[i].Tag == "!!merge":
			inherited = append(inherited, members[Map](values[i+1])...)
		case values[i+1] != nil:
			object[Format(values[i])] = values[i+1]
		}
	}
	for _, source := range inherited {
		for key, member := range source {
			if object[key] == nil {
				object[key] = member
			}
		}
	}
	return object
}
