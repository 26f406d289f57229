package stackcopy

import (
	"slices"
	"strconv"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// condition keeps a condition. One that would need a value which is dropped becomes a constant.
func (c *scope) condition(name string) {
	declared := c.stack.Template.Map("Conditions")[name]
	if declared == nil || c.conditions[name] != nil {
		return
	}
	if c.isFrozen(name) {
		c.conditions[name] = template.Map{"Fn::Equals": template.List{template.Text("true"), template.Text(strconv.FormatBool(c.outcome(name)))}}
		return
	}
	c.conditions[name] = declared
	walk(declared, func(v template.Value) {
		if other := conditionName(v); other != "" {
			c.condition(other)
		}
		function, sides := call(v)
		if function != "Fn::Equals" {
			return
		}
		if parameter, literal := c.comparison(sides); parameter != "" {
			c.compare(parameter, literal)
			return
		}
		for _, side := range sides {
			c.keep(side)
		}
	})
}

func conditionName(v template.Value) string {
	object, _ := v.(template.Map)
	return object.Text("Condition")
}

// isFrozen reports whether a condition, or one that it names, depends on more of a parameter than is kept.
func (c *scope) isFrozen(name string) bool {
	if frozen, known := c.frozen[name]; known {
		return frozen
	}
	c.frozen[name] = false // Conditions that name each other are refused when the template is bound.
	frozen := false
	walk(c.stack.Template.Map("Conditions")[name], func(v template.Value) {
		if other := conditionName(v); other != "" && c.isFrozen(other) {
			frozen = true
		}
		if function, sides := call(v); function == "Fn::Equals" && !c.canKeep(sides) {
			frozen = true
		}
	})
	c.frozen[name] = frozen
	return frozen
}

func (c *scope) canKeep(sides template.List) bool {
	if parameter, _ := c.comparison(sides); parameter != "" {
		return true
	}
	needsMore := func(name string) bool { return c.stack.parameter(name) != nil && !c.isKnown(name) }
	return c.obstacle(sides) == "" && !slices.ContainsFunc(allNames(sides), needsMore)
}

// isKnown reports whether a parameter's value is kept for some other reason.
func (c *scope) isKnown(name string) bool {
	argument := c.given(name)
	return c.parameters[name] == kept && (argument == nil || c.parent.obstacle(argument) == "")
}

// comparison recognizes a parameter that is compared with a literal. Of its value, only whether it is that literal is needed.
func (c *scope) comparison(sides template.List) (parameter, literal string) {
	if len(sides) != 2 {
		return "", ""
	}
	for i, side := range sides {
		text, isText := sides[1-i].(template.Text)
		if name := passedOn(side); isText && !hasSecret(string(text)) && c.comparable(name) {
			return name, string(text)
		}
	}
	return "", ""
}

// passedOn names the parameter that a value refers to, if it is no more than that. A list may be joined.
func passedOn(v template.Value) string {
	if function, args := call(v); function == "Fn::Join" && len(args) == 2 {
		return refName(args[1])
	}
	return refName(v)
}

// comparable reports whether a parameter has a plain value that is not NoEcho, or gets one from its parent.
func (c *scope) comparable(name string) bool {
	declared := c.stack.parameter(name)
	if declared == nil || isNoEcho(declared) || readsSSM(declared) {
		return false
	}
	argument := c.given(name)
	if _, isText := argument.(template.Text); isText || argument == nil {
		return true
	}
	return c.parent.comparable(passedOn(argument))
}

func (c *scope) compare(name, literal string) {
	c.mark(c.parameters, name, compared)
	if !slices.Contains(c.literals[name], literal) {
		c.literals[name] = append(c.literals[name], literal)
		c.marks++
	}
}

// outcome evaluates a condition. If a value is not known, the outcome is the one that the stack was seen
// to have, or else the one for a value that is set and equals no literal.
func (c *scope) outcome(name string) bool {
	holds, _ := c.static.Holds(name)
	if seen, ok := c.stack.Assumed[name]; ok && c.readsDropped(name, map[string]bool{}) {
		holds = seen
	}
	c.assumed[name] = holds
	c.notes.add("Condition %s depends on a value that is not copied, and is taken to stay %t.", c.path(name), holds)
	return holds
}

func (c *scope) readsDropped(condition string, seen map[string]bool) (reads bool) {
	if seen[condition] {
		return false
	}
	seen[condition] = true
	walk(c.stack.Template.Map("Conditions")[condition], func(v template.Value) {
		if other := conditionName(v); other != "" && c.readsDropped(other, seen) {
			reads = true
		}
		for _, name := range directNames(v) {
			_, resolved := c.stack.Resolved[name]
			unresolved := readsSSM(c.stack.parameter(name)) && !resolved
			reads = reads || unresolved || isDropped(c.stack.Parameters[name])
		}
	})
	return reads
}
