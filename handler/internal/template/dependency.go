package template

import (
	"slices"
	"strings"
)

// DependsOn reports whether CloudFormation finishes the other resource before it begins this one.
func (r *Resource) DependsOn(other *Resource) bool {
	// Between stacks, the order is that of the resources which nest them.
	for mine := r; mine != nil; mine = mine.stack.parent {
		for theirs := other; theirs != nil; theirs = theirs.stack.parent {
			if mine.stack == theirs.stack {
				return mine.needed()[theirs]
			}
		}
	}
	return false
}

// needed is the resources of its own stack that this one waits for, directly or not.
func (r *Resource) needed() map[*Resource]bool {
	if r.needs != nil {
		return r.needs
	}
	r.needs = map[*Resource]bool{}
	for queue := []*Resource{r}; len(queue) > 0; queue = queue[1:] {
		names := queue[0].directNeeds()
		if !r.stack.tree.budget.spend(len(names), 0) {
			break
		}
		for _, name := range names {
			if need := r.stack.resources[name]; need != nil && !r.needs[need] {
				r.needs[need] = true
				queue = append(queue, need)
			}
		}
	}
	return r.needs
}

func (r *Resource) directNeeds() []string {
	if r.direct != nil {
		return r.direct
	}
	explicit := r.Attribute("DependsOn")
	r.direct = append(r.stack.mentions(r.declared.At("Properties")), explicit.String())
	for _, item := range explicit.Items {
		r.direct = append(r.direct, item.String())
	}
	return r.direct
}

// Mentions lists the IDs of the parameters and resources that a property refers to. A nested stack's
// parameter stands for what its parent gives it.
func (r *Resource) Mentions(path ...string) (ids []string) {
	names := r.stack.mentions(r.declared.At("Properties").At(path...))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if r.stack.parent != nil && r.stack.resources[name] == nil {
			ids = append(ids, r.stack.parent.Mentions("Parameters", name)...)
		} else {
			ids = append(ids, r.stack.qualify(name))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// mentions lists the names that a value refers to, leaving out the branches that a condition rules out.
func (s *stack) mentions(v Value) (names []string) {
	if !s.tree.budget.spend(1, 0) {
		return nil
	}
	function, argument := call(v)
	first := argument
	if len(argument.Items) > 0 {
		first = argument.Items[0]
	}
	switch function {
	case "Ref", "Fn::GetAtt":
		names = append(names, logicalID(s.evaluate(first).String()))
	case "Fn::Sub":
		for _, match := range variable.FindAllStringSubmatch(first.String(), -1) {
			names = append(names, logicalID(match[1]))
		}
	case "Fn::If":
		c := s.condition(first.String())
		if c.unresolved != nil {
			break
		}
		if c.isTrue {
			return s.mentions(at(argument.Items, 1))
		}
		return s.mentions(at(argument.Items, 2))
	}
	for _, item := range v.Items {
		names = append(names, s.mentions(item)...)
	}
	for _, member := range v.Members {
		names = append(names, s.mentions(member)...)
	}
	return names
}

func logicalID(reference string) string {
	id, _, _ := strings.Cut(reference, ".")
	return strings.TrimSpace(id)
}

// HasCall reports whether a value that is not part of a template has an intrinsic function.
func HasCall(v Value) bool {
	_, found := v.find(isCall)
	return found
}
