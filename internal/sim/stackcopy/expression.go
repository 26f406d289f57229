package stackcopy

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// placeholder matches ${Name} in Fn::Sub, and not ${!Literal}.
var placeholder = regexp.MustCompile(`\$\{([^!}][^}]*)\}`)

// call takes an intrinsic function apart. The name is empty for any other value.
func call(v template.Value) (name string, args template.List) {
	object, _ := v.(template.Map)
	if !object.IsIntrinsic() {
		return "", nil
	}
	for name, argument := range object {
		if args, ok := argument.(template.List); ok {
			return name, args
		}
		return name, template.List{argument}
	}
	return "", nil
}

// choice takes an Fn::If apart.
func choice(v template.Value) (condition string, then, otherwise template.Value, ok bool) {
	name, args := call(v)
	if name != "Fn::If" || len(args) != 3 {
		return "", nil, nil, false
	}
	return template.Format(args[0]), args[1], args[2], true
}

func ifElse(condition string, then, otherwise template.Value) template.Map {
	return template.Map{"Fn::If": template.List{template.Text(condition), then, otherwise}}
}

func ref(name string) template.Map { return template.Map{"Ref": template.Text(name)} }

func join(separator string, list template.Value) template.Map {
	return template.Map{"Fn::Join": template.List{template.Text(separator), list}}
}

// refName is what a Ref names, or empty for any other value.
func refName(v template.Value) string {
	if name, args := call(v); name == "Ref" && len(args) == 1 {
		return template.Format(args[0])
	}
	return ""
}

// substitution takes an Fn::Sub's arguments apart.
func substitution(args template.List) (text string, variables template.Map) {
	if len(args) > 1 {
		variables, _ = args[1].(template.Map)
	}
	if len(args) > 0 {
		literal, _ := args[0].(template.Text)
		text = string(literal)
	}
	return text, variables
}

// directNames lists what a call itself refers to, as Name or Resource.Attribute.
func directNames(v template.Value) (names []string) {
	switch function, args := call(v); function {
	case "Ref", "Fn::GetAtt":
		var parts []string
		for _, arg := range args {
			parts = append(parts, template.Format(arg))
		}
		return []string{strings.Join(parts, ".")}
	case "Fn::Sub":
		text, variables := substitution(args)
		for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
			if variables[match[1]] == nil {
				names = append(names, match[1])
			}
		}
	}
	return names
}

// members lists those of a list or an object.
func members(v template.Value) (all template.List) {
	if list, ok := v.(template.List); ok {
		return list
	}
	object, _ := v.(template.Map)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		all = append(all, object[key])
	}
	return all
}

// walk visits a value and everything in it.
func walk(v template.Value, visit func(template.Value)) {
	visit(v)
	for _, member := range members(v) {
		walk(member, visit)
	}
}

// allNames lists what a value refers to, in every branch.
func allNames(v template.Value) (names []string) {
	walk(v, func(v template.Value) { names = append(names, directNames(v)...) })
	return names
}

// simplify puts the stack's own values in place of pseudo parameters, since the simulator's are others, and
// gives a function of literals as its result. Equal values are then written alike, and ARNs are in one piece.
func simplify(v template.Value, pseudo template.Map) template.Value {
	v = mapMembers(v, func(member template.Value) template.Value { return simplify(member, pseudo) })
	switch function, args := call(v); {
	case pseudo[refName(v)] != nil:
		return pseudo[refName(v)]
	case function == "Fn::Sub":
		return simplifySub(args, pseudo)
	case function == "Fn::Join" && len(args) == 2:
		separator, isText := args[0].(template.Text)
		if parts, isList := args[1].(template.List); isText && isList {
			return simplifyJoin(separator, parts)
		}
	}
	return v
}

// simplifySub also leaves out the variables that the text does not use.
func simplifySub(args template.List, pseudo template.Map) template.Value {
	text, variables := substitution(args)
	used := template.Map{}
	text = placeholder.ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		switch {
		case variables[name] != nil:
			used[name] = variables[name]
		case pseudo[name] != nil:
			return pseudo.Text(name)
		}
		return match
	})
	names := directNames(template.Map{"Fn::Sub": template.Text(text)})
	switch {
	case len(used) > 0:
		return template.Map{"Fn::Sub": template.List{template.Text(text), used}}
	case !strings.Contains(text, "${"):
		return template.Text(text)
	case len(names) == 1 && text == "${"+names[0]+"}" && !strings.Contains(names[0], "."):
		return ref(names[0])
	}
	return template.Map{"Fn::Sub": template.Text(text)}
}

func simplifyJoin(separator template.Text, parts template.List) template.Value {
	merged := template.List{}
	var run []string
	endRun := func() {
		if run != nil {
			merged = append(merged, template.Text(strings.Join(run, string(separator))))
		}
		run = nil
	}
	// A long separator between many parts would grow without bound when joins are nested.
	const maxSeparator = 8
	for _, part := range parts {
		if text, ok := part.(template.Text); ok && len(separator) <= maxSeparator {
			run = append(run, string(text))
			continue
		}
		endRun()
		merged = append(merged, part)
	}
	if len(merged) == 0 {
		return template.Text(strings.Join(run, string(separator)))
	}
	endRun()
	return join(string(separator), merged)
}

// hasSecret reports whether a text has a dynamic reference to a secret, or the start of one.
func hasSecret(text string) bool {
	return strings.Contains(text, "resolve:secretsmanager") || strings.Contains(text, "resolve:ssm-secure")
}
