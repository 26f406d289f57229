package stackcopy

import (
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// reduce applies the allow-list to a tree of expanded stacks. Applying it to its own result changes no template.
//
// What is kept of one stack decides what is needed from its parent, its children and their siblings.
// So the templates are written again until no further need is found.
func reduce(s *Stack) *Stack {
	reduced, _ := reduceWithNeeds(s)
	return reduced
}

// reduceWithNeeds also says how much is needed of each of the root's parameters.
func reduceWithNeeds(s *Stack) (*Stack, map[string]need) {
	shared := &reduction{}
	root := newScope(shared, s.clone(), nil, "")
	for {
		before := shared.marks
		shared.notes = nil
		reduced := root.reduce()
		if shared.marks == before {
			reduced.Exports = cloned(s.Exports)
			reduced.SSM = cloned(s.SSM)
			reduced.NotShown = shared.notes
			return reduced, root.parameters
		}
	}
}

// reduction is what the stacks of a tree share.
type reduction struct {
	// marks counts the needs that were found.
	marks int
	notes notes
}

// need is how much is kept of a parameter, a condition or an output.
type need int

const (
	unused need = iota
	// mentioned keeps its name.
	mentioned
	// compared keeps a parameter's value if a condition compares it with that literal.
	compared
	kept
)

// scope reduces one stack.
type scope struct {
	*reduction
	stack  *Stack
	static *template.Bound
	// parent is nil for the root, and id is the stack's logical ID there.
	parent   *scope
	id       string
	children map[string]*scope

	parameters, outputs, conditionNeeds map[string]need
	// literals has what conditions compare each parameter with.
	literals map[string][]string
	// values has the SSM parameters whose Value a kept property reads.
	values map[string]need

	// These are written anew in each round.
	conditions, mappings template.Map
	frozen, assumed      map[string]bool
	// current is the path of the resource that is being reduced.
	current string
}

func newScope(shared *reduction, s *Stack, parent *scope, id string) *scope {
	c := &scope{
		reduction: shared, stack: s, static: s.static(), parent: parent, id: id, children: map[string]*scope{},
		parameters: map[string]need{}, outputs: map[string]need{}, conditionNeeds: map[string]need{},
		values: map[string]need{}, literals: map[string][]string{},
	}
	for id, child := range s.Nested {
		c.children[id] = newScope(shared, child, c, id)
	}
	for _, name := range s.Looped {
		c.mark(c.parameters, name, kept)
	}
	return c
}

func (c *scope) mark(needs map[string]need, name string, n need) {
	if needs[name] < n {
		needs[name] = n
		c.marks++
	}
}

func (c *scope) path(id string) string {
	if c.parent == nil {
		return id
	}
	return c.parent.path(c.id) + "/" + id
}

func (c *scope) reduce() *Stack {
	c.conditions = template.Map{}
	c.mappings = template.Map{}
	c.frozen = map[string]bool{}
	c.assumed = map[string]bool{}
	s := c.stack
	out := &Stack{Name: s.Name, ID: s.ID, Looped: s.Looped, Assumed: c.assumed, Resources: map[string]string{}, Nested: map[string]*Stack{}}

	resources := template.Map{}
	outputs := c.reduceOutputs()
	for _, id := range slices.Sorted(maps.Keys(s.Template.Map("Resources"))) {
		if child := c.children[id]; child != nil {
			out.Nested[id] = child.reduce()
		}
		resources[id] = c.resource(id)
		if physical := s.Resources[id]; physical != "" {
			out.Resources[id] = physicalID(s.resource(id), id, physical)
		}
	}

	out.Template = template.Map{"Resources": resources}
	for section, content := range map[string]template.Map{"Parameters": c.reduceParameters(out), "Conditions": c.conditions, "Mappings": c.mappings, "Outputs": outputs} {
		if len(content) > 0 {
			out.Template[section] = content
		}
	}
	if slices.Contains(s.Template.Texts("Transform"), languageExtensions) {
		out.Template["Transform"] = template.Text(languageExtensions)
	}
	return out
}

// physicalID keeps the IDs that name what an upgrade meets. Any other could hold anything: a custom
// resource chooses its own, an access key's is the key, and a subscription's names its endpoint.
func physicalID(declared template.Map, logicalID, physical string) string {
	resourceType := declared.Text("Type")
	network := []string{"AWS::EC2::VPC", "AWS::EC2::Subnet", "AWS::EC2::SecurityGroup", "AWS::IAM::InstanceProfile"}
	read := len(allowed(resourceType)) > 0 && resourceType != accessEntryType
	if read || slices.Contains(network, resourceType) {
		return physical
	}
	return logicalID
}

func (c *scope) resource(id string) template.Map {
	c.current = c.path(id)
	declared := c.stack.resource(id)
	resourceType := declared.Text("Type")
	out := template.Map{"Type": template.Text(resourceType)}
	if name := declared.Text("Condition"); name != "" {
		out["Condition"] = template.Text(name)
		c.condition(name, kept)
	}
	for _, name := range []string{"DeletionPolicy", "UpdateReplacePolicy"} {
		if declared[name] != nil {
			out[name] = c.apply(scalar, declared[name])
		}
	}
	if resourceType == scalingGroupType && declared["UpdatePolicy"] != nil {
		out["UpdatePolicy"] = c.apply(whole, declared["UpdatePolicy"])
	}

	properties := declared.Map("Properties")
	needs := declared.Texts("DependsOn")
	var reduced template.Map
	switch {
	case isUpgrade(resourceType):
		var named []string
		reduced, named = c.upgrade(properties)
		needs = append(needs, named...)
	case resourceType == nestedType:
		reduced = c.nested(id, properties)
	default:
		reduced = c.object(c.rules(id, resourceType, properties), properties)
	}
	if len(reduced) > 0 {
		out["Properties"] = reduced
	}
	dependOn(c.stack, out, needs)
	return out
}

// dependOn sets a resource's DependsOn to those of some names that are resources of the stack.
func dependOn(s *Stack, resource template.Map, names []string) {
	slices.Sort(names)
	var list template.List
	for _, name := range slices.Compact(names) {
		if s.resource(name) != nil {
			list = append(list, template.Text(name))
		}
	}
	if list != nil {
		resource["DependsOn"] = list
	}
}

// rules adds to the allow-list what it keeps only for some resources of a type.
func (c *scope) rules(id, resourceType string, properties template.Map) only {
	rules := allowed(resourceType)
	switch resourceType {
	case accessEntryType:
		if kind := properties.Text("Type"); kind != "" && kind != "STANDARD" { // It is a node's.
			rules["PrincipalArn"] = scalar
		}
	case parameterType:
		if c.values[id] == kept || c.isImage(properties["Value"]) {
			rules["Value"] = scalar
		}
	}
	return rules
}

func (c *scope) isImage(v template.Value) bool {
	evaluated, err := c.static.Evaluate(template.Map{"Value": v}, nil)
	return err == nil && imageID.MatchString(evaluated.Text("Value"))
}

// upgrade also returns the resources to which the properties that it takes out refer. The upgrade
// resource cannot have a member Dropped, since its handler refuses a property that it does not know.
func (c *scope) upgrade(properties template.Map) (_ template.Map, needs []string) {
	var rest template.Value = properties
	for _, property := range takenOut {
		var removed template.List
		rest = remove(rest, property.path, &removed)
		if len(removed) == 0 {
			continue
		}
		if property.why != "" && template.Format(removed) != `["false"]` {
			c.notes.add("%s of resource %s is left out: %s.", strings.Join(property.path, "."), c.current, property.why)
		}
		for _, name := range allNames(removed) {
			id, _, _ := strings.Cut(name, ".")
			if c.stack.resource(id)["Condition"] == nil {
				needs = append(needs, id)
			}
		}
	}
	reduced := template.Map{}
	left, _ := rest.(template.Map)
	for _, name := range slices.Sorted(maps.Keys(left)) {
		if slices.Contains(upgradeProperties, name) {
			reduced[name] = c.apply(whole, left[name])
		} else {
			reduced[name] = template.Text(dropped)
		}
	}
	return reduced, needs
}

// remove copies a value without what is at a path, in any branch, and adds that to a list.
func remove(v template.Value, path []string, removed *template.List) template.Value {
	if condition, then, otherwise, ok := choice(v); ok {
		return ifElse(condition, remove(then, path, removed), remove(otherwise, path, removed))
	}
	object, _ := v.(template.Map)
	member := object[path[0]]
	if member == nil {
		return v
	}
	object = maps.Clone(object)
	if len(path) > 1 {
		object[path[0]] = remove(member, path[1:], removed)
		return object
	}
	*removed = append(*removed, member)
	delete(object, path[0])
	return object
}

// nested keeps as much of each argument as the nested stack keeps of its parameter.
func (c *scope) nested(id string, properties template.Map) template.Map {
	child := c.children[id]
	if child == nil {
		c.notes.add("The template of nested stack %s was not read, so its resources are not rehearsed.", c.current)
		return c.object(only{}, properties)
	}
	rest := cloned(properties)
	delete(rest, "Parameters")
	delete(rest, "TemplateURL")
	reduced := c.object(only{}, rest)
	arguments := template.Map{}
	given := properties.Map("Parameters")
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if child.stack.parameter(name) == nil {
			continue
		}
		child.mark(child.parameters, name, mentioned) // The argument may order the stack after another.
		arguments[name] = c.argument(given[name], child.parameters[name], child.literals[name])
	}
	if len(arguments) > 0 {
		reduced["Parameters"] = arguments
	}
	return reduced
}

// reduceOutputs keeps those that the parent reads, and so none of the root's.
func (c *scope) reduceOutputs() template.Map {
	outputs := template.Map{}
	for _, name := range slices.Sorted(maps.Keys(c.outputs)) {
		c.current = c.path("Outputs." + name)
		declared := c.stack.Template.Map("Outputs").Map(name)
		output := template.Map{}
		if c.outputs[name] == kept {
			output["Value"] = c.apply(scalar, declared["Value"])
		} else {
			output["Value"] = c.drop(declared["Value"])
		}
		if condition := declared.Text("Condition"); condition != "" {
			output["Condition"] = template.Text(condition)
			c.condition(condition, c.outputs[name])
		}
		outputs[name] = output
	}
	return outputs
}
