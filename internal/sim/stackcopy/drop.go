package stackcopy

import (
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// drop gives a text in place of a value. It depends on the same resources, and changes when they,
// the value's parameters or its conditions do.
func (c *scope) drop(v template.Value) template.Value { return labelled(dropped, c.references(v)) }

func labelled(label string, references template.List) template.Value {
	if len(references) == 0 {
		return template.Text(label)
	}
	return join(" ", append(template.List{template.Text(label)}, references...))
}

// references lists what a value refers to, each once and in a fixed order.
func (c *scope) references(v template.Value) (sorted template.List) {
	found := template.Map{}
	c.findReferences(v, found)
	for _, key := range slices.Sorted(maps.Keys(found)) {
		sorted = append(sorted, found[key])
	}
	return sorted
}

func (c *scope) findReferences(v template.Value, found template.Map) {
	// A resource that exists only under a condition may be named only in that branch.
	if condition, then, otherwise, ok := choice(v); ok && c.stack.Template.Map("Conditions")[condition] != nil {
		c.condition(condition, mentioned)
		if c.isFrozen(condition) {
			c.findReferences(c.operands(condition, map[string]bool{}), found)
		}
		branches := ifElse(condition, labelled("then", c.references(then)), labelled("else", c.references(otherwise)))
		found[template.Format(branches)] = branches
		return
	}
	for _, name := range directNames(v) {
		if reference := c.reference(name); reference != nil {
			found[template.Format(reference)] = reference
		}
	}
	for _, member := range members(v) {
		c.findReferences(member, found)
	}
}

// reference stands for a Name or Resource.Attribute. It has the attribute only if that can change
// while the resource stays. It is nil for a name that the template does not declare.
func (c *scope) reference(name string) template.Value {
	if c.stack.parameter(name) != nil {
		c.mark(c.parameters, name, mentioned)
		if isList(c.stack.parameter(name)) {
			return join(",", ref(name))
		}
		return ref(name)
	}
	id, attribute, _ := strings.Cut(name, ".")
	if c.stack.resource(id) == nil {
		return nil
	}
	output, isOutput := strings.CutPrefix(attribute, "Outputs.")
	child := c.children[id]
	switch resourceType := c.stack.resource(id).Text("Type"); {
	case child != nil && isOutput && c.declares(name):
		c.mark(child.outputs, output, mentioned)
	case isUpgrade(resourceType) && attribute != "":
	case resourceType == "AWS::EC2::LaunchTemplate" && attribute == "LatestVersionNumber":
	default:
		return ref(id)
	}
	return template.Map{"Fn::GetAtt": template.List{template.Text(id), template.Text(attribute)}}
}
