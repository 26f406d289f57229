// Package minor is a Kubernetes minor version as EKS spells it.
package minor

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Version is the N of 1.N. Zero stands for "not given".
type Version int

// Parse reads "1.N" and nothing else.
func Parse(text string) (Version, error) {
	n, err := strconv.Atoi(strings.TrimPrefix(text, "1."))
	if err != nil || n < 10 || Version(n).String() != text {
		return 0, fmt.Errorf("%q is not a Kubernetes minor such as 1.33", text)
	}
	return Version(n), nil
}

func (v Version) String() string { return "1." + strconv.Itoa(int(v)) }

// UnmarshalYAML reads the text as written, so that an unquoted 1.30 is not taken for 1.3.
func (v *Version) UnmarshalYAML(node *yaml.Node) (err error) {
	if *v, err = Parse(node.Value); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

// MarshalText writes "1.N", in JSON and in YAML.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v, err = Parse(string(text))
	return err
}

var inText = regexp.MustCompile(`\b(?:v)?(1\.\d\d)\b`)

// Find returns the first minor in a text, such as a kubelet's version or an AMI's name, or zero.
func Find(text string) Version {
	match := inText.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	v, _ := Parse(match[1]) // One that is too low is none.
	return v
}
