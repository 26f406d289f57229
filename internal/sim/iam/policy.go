// Package iam evaluates the inline policies of a role that a template declares.
package iam

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// Need is a permission that a request requires.
type Need struct {
	Action   string
	Resource string
	Context  Context
}

// Context holds condition keys.
type Context map[string]string

// Role is a named set of permissions.
type Role struct {
	Name       string
	statements []statement
	// trust holds the statements of the trust policy, each with its service principals as resources.
	trust []statement
}

type statement struct {
	deny       bool
	actions    []string
	resources  []string
	conditions []condition
}

type condition struct {
	key       string
	values    []string
	wildcards bool
}

// Administrator returns a role that may do anything.
func Administrator() *Role {
	return &Role{Name: "Administrator", statements: []statement{{actions: []string{"*"}, resources: []string{"*"}}}}
}

// NewRole reads the properties of an AWS::IAM::Role. Managed policies grant nothing.
func NewRole(name string, properties template.Map) (*Role, error) {
	role := &Role{Name: name}
	for _, policy := range properties.Maps("Policies") {
		for _, source := range policy.Map("PolicyDocument").Maps("Statement") {
			s, err := newStatement(source)
			if err != nil {
				return nil, fmt.Errorf("policy %s: %w", policy.Text("PolicyName"), err)
			}
			role.statements = append(role.statements, s)
		}
	}
	for _, source := range properties.Map("AssumeRolePolicyDocument").Maps("Statement") {
		trusted := maps.Clone(source)
		trusted["Resource"] = source.Map("Principal")["Service"]
		// Users' roles trust principals and use operators that the simulator never asks about.
		if s, err := newStatement(trusted); err == nil {
			role.trust = append(role.trust, s)
		}
	}
	return role, nil
}

// Trusts reports whether a service may assume the role in a request that has these condition keys.
func (r *Role) Trusts(service string, context Context) bool {
	trust := Role{statements: r.trust}
	return trust.Allows(Need{Action: "sts:AssumeRole", Resource: service, Context: context})
}

func newStatement(source template.Map) (statement, error) {
	s := statement{deny: source.Text("Effect") != "Allow", actions: source.Texts("Action"), resources: source.Texts("Resource")}
	if len(s.actions) == 0 || len(s.resources) == 0 {
		return s, fmt.Errorf("statement %q needs Action and Resource: the simulator does not model their negations", source.Text("Sid"))
	}
	for operator := range source.Map("Condition") {
		if !slices.Contains([]string{"StringEquals", "StringLike", "ArnEquals", "ArnLike"}, operator) {
			return s, fmt.Errorf("the simulator does not model the condition operator %s", operator)
		}
		tests := source.Map("Condition").Map(operator)
		for key := range tests {
			s.conditions = append(s.conditions, condition{key, tests.Texts(key), operator != "StringEquals"})
		}
	}
	return s, nil
}

// Allows reports whether some statement allows need and none denies it.
func (r *Role) Allows(need Need) bool {
	allowed := false
	for _, s := range r.statements {
		if s.covers(need) {
			if s.deny {
				return false
			}
			allowed = true
		}
	}
	return allowed
}

func (s statement) covers(need Need) bool {
	action := func(glob string) bool { return pattern.Glob(strings.ToLower(glob), strings.ToLower(need.Action)) }
	resource := func(glob string) bool { return pattern.Glob(glob, need.Resource) }
	unmet := func(c condition) bool {
		value, present := need.Context[c.key]
		return !present || !slices.ContainsFunc(c.values, func(want string) bool {
			return want == value || c.wildcards && pattern.Glob(want, value)
		})
	}
	return slices.ContainsFunc(s.actions, action) && slices.ContainsFunc(s.resources, resource) &&
		!slices.ContainsFunc(s.conditions, unmet)
}
