package stackcopy

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

const (
	noValue = "AWS::NoValue"
	// droppedMember holds what the dropped members of an object refer to.
	droppedMember = "Dropped"
)

// functions are those that a kept value may call.
var functions = []string{
	"Ref", "Fn::GetAtt", "Fn::Sub", "Fn::If", "Fn::Join", "Fn::Split", "Fn::Select", "Fn::FindInMap", "Fn::ImportValue",
	"Fn::GetAZs", "Fn::Cidr", "Fn::Length",
}

// apply keeps of a value what a rule allows.
func (c *scope) apply(r rule, v template.Value) template.Value {
	if condition, then, otherwise, ok := choice(v); ok {
		c.condition(condition, kept)
		return ifElse(condition, c.apply(r, then), c.apply(r, otherwise))
	}
	rules, wantsObject := r.(only)
	object, isObject := v.(template.Map)
	list, isList := v.(template.List)
	switch {
	case refName(v) == noValue:
		return v
	case r == byName:
		return c.drop(v)
	case r == clusterTags:
		return c.tags(v)
	case isList:
		return mapMembers(list, func(member template.Value) template.Value { return c.apply(r, member) })
	case wantsObject && isObject && !object.IsIntrinsic():
		return c.object(rules, object)
	case wantsObject:
		return template.Map{droppedMember: c.drop(v)}
	case isObject && !object.IsIntrinsic() && r == whole:
		reduced := template.Map{}
		for _, name := range slices.Sorted(maps.Keys(object)) {
			reduced[name] = c.apply(whole, object[name])
		}
		return reduced
	case isObject && !object.IsIntrinsic():
		return c.drop(v)
	}
	return c.keep(v)
}

func (c *scope) object(rules only, object template.Map) template.Map {
	reduced := template.Map{}
	var rest template.List
	for _, name := range slices.Sorted(maps.Keys(object)) {
		r := rules[name]
		what, isMissed := r.(missed)
		if isMissed {
			c.notes.add("The %s of resource %s is not copied, so no check reads it.", what, c.current)
		}
		if r == nil || isMissed {
			rest = append(rest, object[name])
			continue
		}
		if r == clusterTags {
			rest = append(rest, object[name])
		}
		reduced[name] = c.apply(r, object[name])
	}
	if references := c.references(rest); len(references) > 0 {
		reduced[droppedMember] = labelled(dropped, references)
	}
	return reduced
}

func (c *scope) tags(v template.Value) template.Value {
	tags := template.List{}
	list, _ := v.(template.List)
	for _, tag := range list {
		object, _ := tag.(template.Map)
		if strings.Contains(template.Format(object["Key"]), "kubernetes.io/cluster/") {
			tags = append(tags, c.object(scalars("Key", "Value", "PropagateAtLaunch"), object))
		}
	}
	return tags
}

// keep takes a scalar or a function, and marks what it reaches as kept. It drops one that a copy may not hold.
func (c *scope) keep(v template.Value) template.Value {
	if why := c.obstacle(v); why != "" {
		c.notes.add("A property of %s %s, so its value is not known.", c.current, why)
		return c.drop(v)
	}
	walk(v, func(v template.Value) {
		for _, name := range directNames(v) {
			c.keepName(name)
		}
		if function, args := call(v); function == "Fn::FindInMap" {
			c.keepEntries(args)
		}
		if condition, _, _, ok := choice(v); ok {
			c.condition(condition, kept)
		}
	})
	return v
}

// obstacle says why a value cannot be kept, or is empty.
func (c *scope) obstacle(v template.Value) (why string) {
	if hasSecret(template.Format(v)) {
		return "refers to a secret"
	}
	walk(v, func(v template.Value) {
		if function, _ := call(v); function != "" && !slices.Contains(functions, function) {
			why = "calls a function that the simulator lacks"
		}
	})
	for _, name := range allNames(v) {
		switch {
		case c.noEcho(name):
			return "uses the NoEcho parameter " + name
		case !c.declares(name):
			why = "refers to something that the copy lacks"
		}
	}
	return why
}

// declares reports whether a Name or Resource.Attribute can be evaluated.
func (c *scope) declares(name string) bool {
	id, attribute, _ := strings.Cut(name, ".")
	if output, isOutput := strings.CutPrefix(attribute, "Outputs."); isOutput && c.children[id] != nil {
		return c.children[id].stack.Template.Map("Outputs").Map(output)["Value"] != nil
	}
	return strings.HasPrefix(name, "AWS::") || c.stack.parameter(name) != nil || c.stack.resource(id) != nil
}

func (c *scope) keepName(name string) {
	id, attribute, _ := strings.Cut(name, ".")
	output, isOutput := strings.CutPrefix(attribute, "Outputs.")
	resourceType := c.stack.resource(id).Text("Type")
	isCustom := strings.HasPrefix(resourceType, "Custom::") || resourceType == "AWS::CloudFormation::CustomResource"
	switch child := c.children[id]; {
	case c.stack.parameter(name) != nil:
		c.mark(c.parameters, name, kept)
	case child != nil && isOutput:
		c.mark(child.outputs, output, kept)
	case resourceType == parameterType && attribute == "Value":
		c.mark(c.values, id, kept)
	case isCustom && !isUpgrade(resourceType) && !clusterType.MatchString(resourceType):
		c.notes.add("Resource %s uses a result of custom resource %s, which does not run: it gets a made-up value.", c.current, c.path(id))
	}
}

// release matches an AMI's ID, and the version of Kubernetes, of a node release or of an add-on.
var release = regexp.MustCompile(`^(ami-[0-9a-z]+|v?[0-9]+\.[0-9]+(\.[0-9]+(-[0-9a-f]{8}|-eksbuild\.[0-9]+)?)?)$`)

// keepEntries keeps what an Fn::FindInMap can find. If its second key is a literal, that is the value under
// every first key that it may use. Otherwise it is what it finds now, and any AMI or version that it may find.
func (c *scope) keepEntries(args template.List) {
	if len(args) < 3 {
		return
	}
	now, _ := c.static.Evaluate(template.Map{"Keys": args[:3]}, nil)
	_, namesMapping := args[0].(template.Text)
	_, namesValue := args[2].(template.Text)
	may := func(i int, key string) bool {
		literal, isLiteral := args[i].(template.Text)
		return !isLiteral || string(literal) == key
	}
	mappings := c.stack.Template.Map("Mappings")
	for name := range mappings {
		for first := range mappings.Map(name) {
			for second, value := range mappings.Map(name).Map(first) {
				if !may(0, name) || !may(1, first) || !may(2, second) {
					continue
				}
				current := slices.Equal(now.Texts("Keys"), []string{name, first, second})
				if (namesMapping && namesValue) || current || release.MatchString(template.Format(value)) {
					put(c.mappings, mapTexts(value, withoutSecret), name, first, second)
				}
			}
		}
	}
}

func withoutSecret(text string) string {
	if hasSecret(text) {
		return dropped
	}
	return text
}

// put sets a member, and makes the objects on the way to it.
func put(object template.Map, v template.Value, path ...string) {
	for _, key := range path[:len(path)-1] {
		if object.Map(key) == nil {
			object[key] = template.Map{}
		}
		object = object.Map(key)
	}
	object[path[len(path)-1]] = v
}
