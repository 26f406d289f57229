package stackcopy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// switches are the literals that are kept even in a condition which only dropped values use.
var switches = []string{"", "true", "false", "yes", "no", "enabled", "disabled"}

// condition keeps a condition. One that would need a value which is dropped becomes a constant.
func (c *scope) condition(name string, n need) {
	c.markCondition(name, n)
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
			c.condition(other, n)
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

// markCondition also marks the conditions that it names.
func (c *scope) markCondition(name string, n need) {
	if c.conditionNeeds[name] >= n {
		return
	}
	c.mark(c.conditionNeeds, name, n)
	walk(c.stack.Template.Map("Conditions")[name], func(v template.Value) {
		if other := conditionName(v); other != "" {
			c.markCondition(other, n)
		}
	})
}

// operands lists what a condition refers to, also through the conditions that it names.
func (c *scope) operands(name string, seen map[string]bool) template.List {
	if seen[name] {
		return nil
	}
	seen[name] = true
	declared := c.stack.Template.Map("Conditions")[name]
	all := template.List{}
	for _, named := range allNames(declared) {
		all = append(all, ref(named))
	}
	walk(declared, func(v template.Value) {
		if other := conditionName(v); other != "" {
			all = append(all, c.operands(other, seen)...)
		}
	})
	return all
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
		if function, sides := call(v); function == "Fn::Equals" && !c.canKeep(sides, c.conditionNeeds[name]) {
			frozen = true
		}
	})
	c.frozen[name] = frozen
	return frozen
}

func (c *scope) canKeep(sides template.List, n need) bool {
	if parameter, literal := c.comparison(sides); parameter != "" {
		keptAnyway := c.isKnown(parameter) || slices.Contains(c.literals[parameter], literal)
		return n == kept || keptAnyway || slices.Contains(switches, strings.ToLower(literal))
	}
	return (n == kept || isConstant(sides)) && c.allKnown(sides)
}

// isConstant recognizes a condition that was frozen before.
func isConstant(sides template.List) bool {
	return !slices.ContainsFunc(sides, func(side template.Value) bool { return !slices.Contains(switches, template.Format(side)) })
}

// allKnown reports whether a value can be kept without keeping more of any parameter.
func (c *scope) allKnown(v template.Value) bool {
	needsMore := func(name string) bool { return c.stack.parameter(name) != nil && !c.isKnown(name) }
	return c.obstacle(v) == "" && !slices.ContainsFunc(allNames(v), needsMore)
}

// isKnown reports whether a parameter's value is kept for some other reason.
func (c *scope) isKnown(name string) bool {
	argument := c.given(name)
	return c.parameters[name] == kept && (argument == nil || c.parent.allKnown(argument))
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
	if seen, ok := c.stack.Assumed[name]; ok && c.readsDropped(name) {
		holds = seen
	}
	c.assumed[name] = holds
	if c.conditionNeeds[name] == kept {
		c.notes.add("Condition %s depends on a value that is not copied, and is taken to stay %t.", c.path(name), holds)
	}
	return holds
}

func (c *scope) readsDropped(condition string) bool {
	return slices.ContainsFunc(allNames(c.operands(condition, map[string]bool{})), func(name string) bool {
		_, resolved := c.stack.Resolved[name]
		unresolved := readsSSM(c.stack.parameter(name)) && !resolved
		return unresolved || isDropped(c.stack.Parameters[name])
	})
}
