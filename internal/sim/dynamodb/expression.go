package dynamodb

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// reserved is the part of DynamoDB's reserved words that a state record is likely to use.
const reserved = "count data item key lease name owner record scope state status timestamp token ttl type until value"

var expressionToken = regexp.MustCompile(`[#:]?\w+|<>|\S`)

type predicate func(item) bool

// parser reads OR, AND, parentheses, =, <>, attribute_exists, attribute_not_exists and begins_with.
type parser struct {
	tokens []string
	names  map[string]string
	values map[string]attribute
	err    error
}

// compile turns a condition or filter into a predicate. An empty one always holds.
func compile(expression string, names map[string]string, values map[string]attribute) (predicate, error) {
	p := &parser{tokens: expressionToken.FindAllString(expression, -1), names: names, values: values}
	if names != nil && len(names) == 0 || values != nil && len(values) == 0 {
		return nil, invalid("ExpressionAttributeNames and ExpressionAttributeValues must not be empty")
	}
	for name := range names {
		if !slices.Contains(p.tokens, name) {
			return nil, invalid("Value provided in ExpressionAttributeNames unused in expressions: keys: {%s}", name)
		}
	}
	for name := range values {
		if !slices.Contains(p.tokens, name) {
			return nil, invalid("Value provided in ExpressionAttributeValues unused in expressions: keys: {%s}", name)
		}
	}
	if expression == "" {
		return func(item) bool { return true }, nil
	}
	holds := p.or()
	p.expect("")
	return holds, p.err
}

func (p *parser) or() predicate {
	left := p.and()
	if !p.accept("OR") {
		return left
	}
	right := p.or()
	return func(i item) bool { return left(i) || right(i) }
}

func (p *parser) and() predicate {
	left := p.term()
	if !p.accept("AND") {
		return left
	}
	right := p.and()
	return func(i item) bool { return left(i) && right(i) }
}

func (p *parser) term() predicate {
	switch {
	case p.accept("("):
		defer p.expect(")")
		return p.or()
	case p.accept("attribute_exists"):
		return p.exists(true)
	case p.accept("attribute_not_exists"):
		return p.exists(false)
	case p.accept("begins_with"):
		p.expect("(")
		name := p.name()
		p.expect(",")
		prefix, _ := p.value().text()
		p.expect(")")
		return func(i item) bool {
			text, ok := i[name].text()
			return ok && strings.HasPrefix(text, prefix)
		}
	}
	name := p.name()
	equal := !p.accept("<>")
	if equal {
		p.expect("=")
	}
	value := p.value()
	return func(i item) bool { return reflect.DeepEqual(i[name], value) == equal }
}

func (p *parser) exists(want bool) predicate {
	p.expect("(")
	name := p.name()
	p.expect(")")
	return func(i item) bool { return (i[name] != nil) == want }
}

func (p *parser) name() string {
	token := p.next()
	name, ok := p.names[token]
	switch {
	case ok:
		return name
	case strings.HasPrefix(token, "#"):
		p.fail(invalid("An expression attribute name used in the document path is not defined; attribute name: %s", token))
	case slices.Contains(strings.Fields(reserved), strings.ToLower(token)):
		p.fail(invalid("Attribute name is a reserved keyword; reserved keyword: %s", token))
	}
	return token
}

func (p *parser) value() attribute {
	token := p.next()
	if p.values[token] == nil {
		p.fail(invalid("An expression attribute value used in expression is not defined; attribute value: %s", token))
	}
	return p.values[token]
}

// next returns the empty string at the end.
func (p *parser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *parser) accept(token string) bool {
	found := len(p.tokens) > 0 && strings.EqualFold(p.tokens[0], token)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(want string) {
	if got := p.next(); got != want {
		p.fail(wire.NotSimulated("an expression with '" + got + "' in place of '" + want + "'"))
	}
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}
