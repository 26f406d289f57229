package template

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	languageExtensions = "AWS::LanguageExtensions"
	// serverless has no effect: its resources do not concern an upgrade.
	serverless = "AWS::Serverless-2016-10-31"
	loopPrefix = "Fn::ForEach::"
	// maxIterations bounds nested loops. Their result could not fit CloudFormation's 1 MB anyway.
	maxIterations = 20000
)

var loopSections = []string{"Conditions", "Resources", "Outputs"}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// transform applies the template's Transform section.
func (b *Bound) transform() error {
	if b.body["Transform"] == nil {
		return nil
	}
	others := slices.DeleteFunc(b.body.Texts("Transform"), func(name string) bool { return name == languageExtensions || name == serverless })
	if len(others) > 0 || len(b.body.Maps("Transform")) > 0 {
		return fmt.Errorf("the simulator models only the transforms %s and %s, not %s", languageExtensions, serverless, Format(b.body["Transform"]))
	}
	if !slices.Contains(b.body.Texts("Transform"), languageExtensions) {
		return nil
	}
	b.extended = true
	b.body = maps.Clone(b.body)
	delete(b.body, "Transform")

	// The transform knows neither resources nor exports, and must not reveal a NoEcho value.
	static := *b
	static.account.Export = func(string) (string, bool) { return "", false }
	static.values = maps.Clone(b.values)
	static.holding = map[string]bool{}
	maps.DeleteFunc(static.values, func(name string, _ Value) bool { return b.hidden[name] })

	loops := &expansion{bound: b}
	for _, section := range loopSections {
		if b.body[section] == nil {
			continue
		}
		expanded, err := loops.expand(b.body[section])
		if err != nil {
			return fmt.Errorf("transform %s failed: %w", languageExtensions, err)
		}
		b.body[section] = static.fold(expanded)
	}
	return nil
}

// fold replaces each function whose result the parameters determine.
func (b *Bound) fold(v Value) Value {
	switch v := v.(type) {
	case List:
		list := List{}
		for _, member := range v {
			list = append(list, b.fold(member))
		}
		return list
	case Map:
		if v.IsIntrinsic() && v["Fn::GetAZs"] == nil {
			result, err := b.evaluate(v, nil)
			if err == nil && result != nil {
				return result
			}
		}
		object := Map{}
		for key, member := range v {
			object[key] = b.fold(member)
		}
		return object
	}
	return v
}

// expansion unrolls Fn::ForEach.
type expansion struct {
	bound      *Bound
	iterations int
}

func (e *expansion) expand(v Value) (Value, error) {
	switch v := v.(type) {
	case List:
		list := List{}
		for _, member := range v {
			expanded, err := e.expand(member)
			if err != nil {
				return nil, err
			}
			list = append(list, expanded)
		}
		return list, nil
	case Map:
		object := Map{}
		return object, e.expandInto(object, v)
	}
	return v, nil
}

func (e *expansion) expandInto(object, source Map) error {
	for _, key := range slices.Sorted(maps.Keys(source)) {
		if strings.HasPrefix(key, loopPrefix) {
			if err := e.unroll(object, source[key]); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			continue
		}
		if object[key] != nil {
			return fmt.Errorf("duplicate key %s", key)
		}
		expanded, err := e.expand(source[key])
		if err != nil {
			return err
		}
		object[key] = expanded
	}
	return nil
}

func (e *expansion) unroll(object Map, loop Value) error {
	args, _ := loop.(List)
	if len(args) != 3 {
		return fmt.Errorf("a loop takes an identifier, a collection and a fragment, not %d arguments", len(args))
	}
	collection, err := e.bound.evaluate(args[1], nil)
	if err != nil {
		return err
	}
	items, ok := collection.(List)
	if !ok {
		return fmt.Errorf("the collection %s is not a list", Format(collection))
	}
	for _, item := range items {
		e.iterations++
		if e.iterations > maxIterations {
			return fmt.Errorf("the loops run more than %d times", maxIterations)
		}
		fragment, ok := withItem(args[2], Format(args[0]), Format(item)).(Map)
		if !ok {
			return fmt.Errorf("the fragment %s is not an object", Format(args[2]))
		}
		if err := e.expandInto(object, fragment); err != nil {
			return err
		}
	}
	return nil
}

// withItem puts one item of a collection wherever a fragment names the loop's identifier.
func withItem(v Value, identifier, item string) Value {
	replacer := strings.NewReplacer("${"+identifier+"}", item, "&{"+identifier+"}", notAlphanumeric.ReplaceAllString(item, ""))
	switch v := v.(type) {
	case Text:
		return Text(replacer.Replace(string(v)))
	case List:
		list := List{}
		for _, member := range v {
			list = append(list, withItem(member, identifier, item))
		}
		return list
	case Map:
		if v.IsIntrinsic() && v.Text("Ref") == identifier {
			return Text(item)
		}
		object := Map{}
		for key, member := range v {
			object[replacer.Replace(key)] = withItem(member, identifier, item)
		}
		return object
	}
	return v
}
