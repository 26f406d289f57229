// Package stackcopy copies a CloudFormation stack by an allow-list, and turns the copy and a change
// to it into the stack and the steps of a scenario.
//
// A copy keeps the properties that the handler or the simulator reads. Of any other value it keeps
// only what that refers to, so that resources keep their order and change when their parameters do.
package stackcopy

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

const (
	// dropped stands in for a value that a copy does not hold.
	dropped = "(dropped)"
	// droppedList stands in for one from which Fn::Select may take a member.
	droppedList = dropped + "," + dropped + "," + dropped + "," + dropped + "," + dropped + "," + dropped
	// maxStacks and maxDepth bound a tree of nested stacks. The depth is the simulator's.
	maxStacks = 200
	maxDepth  = 10
)

// Stack is the copy of a deployed stack.
type Stack struct {
	Name string `json:"name"`
	// ID is its ARN, which gives its region and account.
	ID       string       `json:"id"`
	Template template.Map `json:"template"`
	// Parameters has a value for each of a root stack's parameters. A nested stack gets its own from its parent.
	Parameters map[string]string `json:"parameters,omitempty"`
	// Resolved gives what each SSM-typed parameter read at the last deploy.
	Resolved map[string]string `json:"resolved,omitempty"`
	// Looped lists the parameters from which Fn::ForEach made resources. Template has those resources.
	Looped []string `json:"looped,omitempty"`
	// Assumed gives the outcome of the conditions that depend on a dropped value.
	Assumed map[string]bool `json:"assumed,omitempty"`
	// Resources gives physical IDs by logical ID.
	Resources map[string]string `json:"resources,omitempty"`
	// Nested has the stacks in this one that could be read, by logical ID.
	Nested map[string]*Stack `json:"nested,omitempty"`

	// Exports and SSM have the values that the tree's kept properties read. They and NotShown are the root's only.
	Exports map[string]string `json:"exports,omitempty"`
	SSM     map[string]string `json:"ssm,omitempty"`
	// NotShown has a sentence for each thing that was dropped and that matters to an upgrade.
	NotShown []string `json:"notShown,omitempty"`
}

// Validate refuses a copy that is damaged.
func (s *Stack) Validate() error {
	count := 0
	if err := s.validate(1, &count); err != nil {
		return fmt.Errorf("the copy of the stack is damaged: %w", err)
	}
	return nil
}

func (s *Stack) validate(depth int, count *int) error {
	*count++
	switch {
	case s == nil || s.Name == "":
		return errors.New("a stack has no name")
	case depth > maxDepth || *count > maxStacks:
		return fmt.Errorf("it has more than %d stacks, or nests them more than %d deep", maxStacks, maxDepth)
	case !arn.IsARN(s.ID):
		return fmt.Errorf("the ID of stack %.100q is not an ARN", s.Name)
	}
	if err := checkTemplate(s.Template); err != nil {
		return fmt.Errorf("the template of stack %.100q: %w", s.Name, err)
	}
	for _, id := range slices.Sorted(maps.Keys(s.Nested)) {
		if s.resource(id).Text("Type") != nestedType {
			return fmt.Errorf("stack %.100q declares no nested stack %.100q", s.Name, id)
		}
		if err := s.Nested[id].validate(depth+1, count); err != nil {
			return err
		}
	}
	return nil
}

func checkTemplate(body template.Map) error {
	if err := template.CheckSize(body); err != nil {
		return err
	}
	resources := body.Map("Resources")
	if len(resources) == 0 {
		return errors.New("it has no Resources")
	}
	for _, id := range slices.Sorted(maps.Keys(resources)) {
		if resources.Map(id).Text("Type") == "" {
			return fmt.Errorf("resource %.100q has no Type", id)
		}
	}
	return nil
}

var imageID = regexp.MustCompile(`^ami-[0-9a-z]+$`)

// Images lists the AMIs that the copy names. A change may give a group one that none uses yet.
func (s *Stack) Images() []string {
	var images []string
	note := func(text string) string {
		if imageID.MatchString(text) {
			images = append(images, text)
		}
		return text
	}
	s.clone().mapTexts(note)
	slices.Sort(images)
	return slices.Compact(images)
}

func (s *Stack) resource(id string) template.Map { return s.Template.Map("Resources").Map(id) }

func (s *Stack) parameter(name string) template.Map { return s.Template.Map("Parameters").Map(name) }

// each visits the stack and those nested in it. The prefix is what comes before a logical ID in a path, as "Child/".
func (s *Stack) each(prefix string, visit func(prefix string, s *Stack)) {
	visit(prefix, s)
	for _, id := range slices.Sorted(maps.Keys(s.Nested)) {
		s.Nested[id].each(prefix+id+"/", visit)
	}
}

// clone makes a copy that can be edited. None of its maps is nil.
func (s *Stack) clone() *Stack {
	c := *s
	c.Template, _ = mapTexts(s.Template, func(text string) string { return text }).(template.Map)
	c.Parameters = cloned(s.Parameters)
	c.Resolved = cloned(s.Resolved)
	c.Assumed = cloned(s.Assumed)
	c.Resources = cloned(s.Resources)
	c.Exports = cloned(s.Exports)
	c.SSM = cloned(s.SSM)
	c.Nested = map[string]*Stack{}
	for id, child := range s.Nested {
		c.Nested[id] = child.clone()
	}
	return &c
}

func cloned[V any](source map[string]V) map[string]V {
	copied := map[string]V{}
	maps.Copy(copied, source)
	return copied
}

// mapTexts changes every text in the tree but the names of its stacks, in place.
func (s *Stack) mapTexts(change func(string) string) {
	s.each("", func(_ string, s *Stack) {
		s.Template, _ = mapTexts(s.Template, change).(template.Map)
		for _, values := range []*map[string]string{&s.Parameters, &s.Resolved, &s.Resources, &s.Exports, &s.SSM} {
			changed := map[string]string{}
			for key, value := range *values {
				changed[change(key)] = change(value)
			}
			*values = changed
		}
	})
}

// mapTexts copies a value with each scalar changed.
func mapTexts(v template.Value, change func(string) string) template.Value {
	if text, ok := v.(template.Text); ok {
		return template.Text(change(string(text)))
	}
	return mapMembers(v, func(member template.Value) template.Value { return mapTexts(member, change) })
}

// mapMembers copies a list or an object with each member changed, leaving out null.
func mapMembers(v template.Value, change func(template.Value) template.Value) template.Value {
	switch v := v.(type) {
	case template.List:
		list := template.List{}
		for _, member := range v {
			if member != nil {
				list = append(list, change(member))
			}
		}
		return list
	case template.Map:
		object := template.Map{}
		for key, member := range v {
			if member != nil {
				object[key] = change(member)
			}
		}
		return object
	}
	return v
}

// notes collects sentences, each once.
type notes []string

func (n *notes) add(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(*n, sentence) {
		*n = append(*n, sentence)
	}
}

// isDropped reports whether a text is, or was built from, a value that the copy does not hold.
func isDropped(text string) bool { return strings.Contains(text, dropped) }
