package template

// condition is the value of one. If it is unresolved, isTrue means nothing.
type condition struct {
	isTrue     bool
	unresolved *Unresolved
}

func unresolvedCondition(name, reason string) condition {
	return condition{unresolved: unresolved("condition "+name, reason).Unresolved}
}

// included evaluates the Condition of a declaration. Without one, it is true.
func (s *stack) included(declaration Value) condition {
	name := declaration.At("Condition")
	if !name.Given() {
		return condition{isTrue: true}
	}
	return s.condition(s.evaluate(name).String())
}

// condition evaluates each named one once.
func (s *stack) condition(name string) condition {
	if known, ok := s.conditions[name]; ok {
		return known
	}
	expression := s.body.At("Conditions", name)
	if !expression.Given() {
		return unresolvedCondition(name, "the template does not define it")
	}
	s.conditions[name] = unresolvedCondition(name, "it refers to itself")
	s.conditions[name] = s.test(name, expression)
	return s.conditions[name]
}

func (s *stack) test(name string, expression Value) condition {
	function, argument := call(expression)
	switch operands := argument.Items; {
	case expression.At("Condition").Given():
		return s.included(expression)
	case expression.String() == "true", expression.String() == "false":
		return condition{isTrue: expression.String() == "true"}
	case function == "Fn::Equals" && len(operands) == 2:
		return equal(s.evaluate(operands[0]), s.evaluate(operands[1]))
	case function == "Fn::Not" && len(operands) == 1:
		c := s.test(name, operands[0])
		c.isTrue = !c.isTrue
		return c
	case function == "Fn::And" && len(operands) > 0:
		return s.combine(name, operands, false)
	case function == "Fn::Or" && len(operands) > 0:
		return s.combine(name, operands, true)
	default:
		return unresolvedCondition(name, "it is not a condition that CloudFormation knows")
	}
}

func equal(a, b Value) condition {
	for _, side := range []Value{a, b} {
		if side.Unresolved != nil {
			return condition{unresolved: derived(side, "").Unresolved}
		}
	}
	return condition{isTrue: !Differs(a, b)}
}

// combine is Fn::And or Fn::Or. One operand with the deciding value is enough, whatever the others are.
func (s *stack) combine(name string, operands []Value, deciding bool) condition {
	result := condition{isTrue: !deciding}
	for _, operand := range operands {
		c := s.test(name, operand)
		switch {
		case c.unresolved == nil && c.isTrue == deciding:
			return c
		case c.unresolved != nil && result.unresolved == nil:
			result = c
		}
	}
	return result
}
