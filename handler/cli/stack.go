package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/review"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// templateSource is the template of --file or --stack, with its parameters.
func (s *source) templateSource(account template.Account, region string, f files) (template.Source, error) {
	src := template.Source{Body: f.body, Path: f.path, Open: s.read, Region: region, Account: account, Assumed: map[string]string{}}
	var err error
	if s.stack != "" {
		if src.Deployed, err = account.Stack(s.stack); err != nil {
			return src, stackError(err)
		}
	}
	if !src.Body.Given() {
		if src.Body, err = account.Template(src.Deployed.ID); err != nil {
			return src, stackError(err)
		}
	}
	if src.NestedFiles, err = pairs("--nested", s.nested, "LogicalID=FILE"); err != nil {
		return src, err
	}
	assignments, err := f.assignments()
	if err != nil {
		return src, err
	}
	if src.Parameters, err = pairs("parameter", append(assignments, s.parameters...), "Name=value"); err != nil {
		return src, err
	}
	declared := src.Body.At("Parameters")
	for _, name := range slices.Sorted(maps.Keys(src.Parameters)) {
		if !declared.At(name).Given() {
			return src, badInput("the template has no parameter %.100q%s", name, spec.Suggest(name, declared.Names()))
		}
	}
	return src, nil
}

func stackError(err error) error {
	if cloud.HasCode(err, "ValidationError") {
		return badInput("%w; check --stack and --region", err)
	}
	return err
}

func pairs(what string, assignments []string, form string) (map[string]string, error) {
	values := map[string]string{}
	for _, assignment := range assignments {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, badInput("%s %.100q is not of the form %s", what, assignment, form)
		}
		values[name] = value
	}
	return values, nil
}

// loadTemplate evaluates the stack, and finds the resources that the command is about.
func (s *source) loadTemplate(src template.Source) (*review.Template, error) {
	tree, choice, err := s.load(src)
	if err != nil {
		return nil, err
	}
	if s.assume(src, choice) {
		if tree, choice, err = s.load(src); err != nil {
			return nil, err
		}
	}
	t := &review.Template{Next: tree, Both: choice.both}
	if t.Own, err = s.declared(choice.own); err != nil {
		return nil, err
	}
	if choice.nodes != nil {
		nodes, err := s.declared(choice.nodes)
		if err != nil {
			return nil, err
		}
		t.Nodes = &nodes
		delete(t.Own.Document, "NodeRefresh") // The flag is for the nodes.
	}
	if err := tree.Exhausted(); err != nil {
		return nil, exitError{exitBadInput, err}
	}
	if src.Deployed == nil {
		return t, nil
	}
	if src.Deployed.RootID != src.Deployed.ID {
		tree.Gaps = append(tree.Gaps, template.Gap{
			Object:  "stack " + cloud.StackName(src.Deployed.RootID),
			Problem: "this stack is nested in it, and its other resources were not read",
			Fix:     "give that stack to --stack",
		})
	}
	t.Deployed, err = template.Load(template.Source{Region: src.Region, Account: src.Account, Deployed: src.Deployed, AsDeployed: true})
	return t, err
}

func (s *source) load(src template.Source) (*template.Tree, choice, error) {
	tree, err := template.Load(src)
	if err != nil {
		return nil, choice{}, err
	}
	if err := tree.Exhausted(); err != nil {
		return nil, choice{}, exitError{exitBadInput, err}
	}
	for _, id := range slices.Sorted(maps.Keys(src.NestedFiles)) {
		if _, err := s.read(src.NestedFiles[id]); err != nil {
			return nil, choice{}, err
		}
		if r := tree.Find(id); r == nil || r.LocationProperty() == "" {
			return nil, choice{}, badInput("--nested: the template has no nested stack %.100q: give its logical ID", id)
		}
	}
	c, err := s.choose(tree)
	return tree, c, err
}

// assume takes --cluster and --version as the value of what they stand in for, if nothing else gives
// one. The other resources that refer to it are then known too. It reports whether there was any.
func (s *source) assume(src template.Source, c choice) bool {
	for property, flag := range map[string]string{"ClusterName": s.cluster, "Version": s.version} {
		missing := c.own[0].Property(property).Unresolved
		if missing != nil && missing.Subject != "" && flag != "" {
			src.Assumed[missing.Subject] = flag
		}
	}
	return len(src.Assumed) > 0
}

// declared is the request of a chain: the properties of its last link, in the place of its first.
func (s *source) declared(chain []*sibling.Upgrade) (review.Declared, error) {
	last := chain[len(chain)-1]
	if err := last.RepeatedKey(); err != nil {
		return review.Declared{}, badInput("resource %s: %w", last.ID, err)
	}
	properties, err := s.override(last.Properties())
	return review.Declared{Resource: chain[0].Resource.Resource, Request: sibling.NewRequest(properties)}, err
}
