// Package template reads the YAML and JSON that people write: CloudFormation templates, and files of properties.
package template

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a file. The size is CloudFormation's own.
const (
	MaxSize  = 1 << 20
	maxDepth = 64
	// maxValues bounds what YAML's aliases can expand to.
	maxValues = 200_000
)

// Value is a scalar, a list or a mapping. A scalar keeps the spelling that it has in the file.
// The zero Value is absent, and has no members.
type Value struct {
	Scalar  *string
	Items   []Value
	Members map[string]Value
	// Float is set on an unquoted decimal, from which CloudFormation drops trailing zeros.
	Float bool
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

// Given reports whether there is a value.
func (v Value) Given() bool { return v.Scalar != nil || v.Items != nil || v.Members != nil }

// At follows a path of members.
func (v Value) At(path ...string) Value {
	for _, name := range path {
		v = v.Members[name]
	}
	return v
}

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

// ReadFile reads at most limit bytes of text in UTF-8 or, with a byte order mark, UTF-16. The path "-" is stdin.
func ReadFile(path string, stdin io.Reader, limit int) ([]byte, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		stdin = file
	}
	data, err := io.ReadAll(io.LimitReader(stdin, int64(limit)+1))
	if err == nil && len(data) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, err
}

// Parse reads one document of a person's, in which a key that is given twice is a mistake.
func Parse(data []byte) (Value, error) { return one(parse(data, true)) }

// ParseDeployed reads a template that CloudFormation has accepted. There the last of two keys wins.
func ParseDeployed(data []byte) (Value, error) { return one(parse(data, false)) }

// ParseAll reads a stream of manifests as kubectl does, leaving out empty ones.
func ParseAll(data []byte) ([]Value, error) { return parse(data, false) }

func one(documents []Value, err error) (Value, error) {
	switch {
	case err != nil:
		return Value{}, err
	case len(documents) == 0:
		return Value{}, errors.New("it is empty")
	case len(documents) > 1:
		return Value{}, fmt.Errorf("it holds %d documents, where one is expected", len(documents))
	}
	return documents[0], nil
}

func parse(data []byte, strict bool) (documents []Value, _ error) {
	decoder := yaml.NewDecoder(bytes.NewReader(jsonAsYAML(data)))
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explain(err)
		}
		v, err := (&converter{strict: strict}).convert(node.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if v.Given() {
			documents = append(documents, v)
		}
	}
}

// explain puts the YAML parser's complaint in a user's terms.
func explain(err error) error {
	complaint := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(complaint, "exceeded max depth"):
		return errTooDeep
	case strings.Contains(complaint, "cannot start any token"):
		complaint += "; look for a tab in the indentation, or an unquoted `, @ or %"
	}
	return fmt.Errorf("it is neither YAML nor JSON: %s", complaint)
}

var errTooDeep = fmt.Errorf("it is nested deeper than the limit of %d levels", maxDepth)

type converter struct {
	strict bool
	values int
}

func (c *converter) convert(node *yaml.Node, depth int) (v Value, err error) {
	if c.values++; c.values > maxValues {
		return v, fmt.Errorf("it has more than the limit of %d values", maxValues)
	}
	switch {
	case depth > maxDepth:
		return v, errTooDeep
	case node.Kind == yaml.AliasNode:
		return c.convert(node.Alias, depth+1)
	case node.Kind == yaml.ScalarNode && node.Tag != "!!null":
		v = Value{Scalar: &node.Value, Float: node.Tag == "!!float"}
	case node.Kind == yaml.SequenceNode:
		v.Items = make([]Value, len(node.Content))
		for i, item := range node.Content {
			if v.Items[i], err = c.convert(item, depth+1); err != nil {
				return v, err
			}
		}
	case node.Kind == yaml.MappingNode:
		if v, err = c.mapping(node, depth); err != nil {
			return v, err
		}
	}
	if name, short := strings.CutPrefix(node.Tag, "!"); short && !strings.HasPrefix(name, "!") {
		if name != "Ref" && name != "Condition" {
			name = "Fn::" + name
		}
		v = Value{Members: map[string]Value{name: v}}
	}
	return v, nil
}

func (c *converter) mapping(node *yaml.Node, depth int) (Value, error) {
	members, merged := map[string]Value{}, []Value{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		member, err := c.convert(node.Content[i+1], depth+1)
		if _, repeated := members[key.Value]; repeated && c.strict {
			err = fmt.Errorf("line %d: %.100q is given twice", key.Line, key.Value)
		}
		if err != nil {
			return Value{}, err
		}
		if key.Tag == "!!merge" {
			merged = append(append(merged, member), member.Items...)
		} else {
			members[key.Value] = member
		}
	}
	for _, base := range merged {
		for name, member := range base.Members {
			if _, own := members[name]; !own {
				members[name] = member
			}
		}
	}
	return Value{Members: members}, nil
}
