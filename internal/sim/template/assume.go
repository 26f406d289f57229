package template

import (
	"errors"
	"maps"
	"strings"
)

// Assume binds a template to whichever parameter values are known, and checks nothing. The result
// evaluates what needs only those, and has no resources. The value of an SSM-typed parameter is
// the one that it resolves to.
func Assume(body Map, parameters map[string]string, pseudo Map) *Bound {
	nothing := Account{
		Parameter: func(string) (string, error) { return "", errors.New("there is no Parameter Store") },
		Export:    func(string) (string, bool) { return "", false },
	}
	b := &Bound{account: nothing, body: maps.Clone(body), extended: true, values: Map{}, holding: map[string]bool{}}
	maps.Copy(b.values, pseudo)
	for name, value := range parameters {
		kind := strings.TrimPrefix(body.Map("Parameters").Map(name).Text("Type"), "AWS::SSM::Parameter::Value<")
		b.values[name] = parameterValue(strings.TrimSuffix(kind, ">"), value)
	}
	return b
}

// Unroll replaces each Fn::ForEach in the template by what it stands for, and returns the template.
func (b *Bound) Unroll() (Map, error) {
	loops := &expansion{bound: b}
	for _, section := range loopSections {
		if b.body[section] == nil {
			continue
		}
		expanded, err := loops.expand(b.body[section])
		if err != nil {
			return nil, err
		}
		b.body[section] = expanded
	}
	return b.body, nil
}

// Holds evaluates one of the template's conditions.
func (b *Bound) Holds(condition string) (bool, error) {
	return b.condition(Map{"Condition": Text(condition)}, 0)
}
