package stackcopy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// Read copies a stack, the stacks nested in it, and the exports and SSM values that its kept
// properties need. It only reads. Unread has a sentence for each of those that it could not read.
// If it cannot read the stack itself, it fails.
func Read(ctx context.Context, config aws.Config, name string) (s *Stack, unread []string, err error) {
	r := &reader{stacks: cloudformation.NewFromConfig(config), ssm: ssm.NewFromConfig(config), resolved: map[string]string{}}
	raw, err := r.stack(ctx, name, 1)
	if err != nil {
		return nil, nil, fmt.Errorf("reading stack %s: %w", name, err)
	}
	s = reduce(raw)
	if err := r.readNeeds(ctx, s); err != nil {
		return nil, nil, fmt.Errorf("evaluating the template of stack %s: %w", name, err)
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	return s, r.unread, nil
}

type reader struct {
	stacks *cloudformation.Client
	ssm    *ssm.Client
	count  int
	// resolved has what SSM-typed parameters read at the last deploy, by key.
	resolved map[string]string
	unread   notes
}

// stack reads one with everything in it. Only reduce may see the result.
func (r *reader) stack(ctx context.Context, name string, depth int) (*Stack, error) {
	r.count++
	if depth > maxDepth || r.count > maxStacks {
		return nil, fmt.Errorf("a copy holds at most %d stacks, nested %d deep", maxStacks, maxDepth)
	}
	s, err := r.describe(ctx, name, depth)
	if err != nil {
		return nil, err
	}
	if s.Template, err = r.template(ctx, s.ID); err != nil {
		return nil, err
	}
	for name := range s.Parameters {
		if isNoEcho(s.parameter(name)) {
			s.Parameters[name] = dropped
			delete(s.Resolved, name)
		}
		if last, ok := s.Resolved[name]; ok {
			r.resolved[s.Parameters[name]] = last
		}
	}
	if err := s.expand(); err != nil {
		return nil, fmt.Errorf("its template: %w", err)
	}
	if s.Resources, err = r.resources(ctx, s.ID); err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(s.Template.Map("Resources"))) {
		physical := s.Resources[id]
		if condition := s.resource(id).Text("Condition"); condition != "" {
			s.Assumed[condition] = s.Assumed[condition] || physical != ""
		}
		if s.resource(id).Text("Type") != nestedType || physical == "" {
			continue
		}
		child, err := r.stack(ctx, physical, depth+1)
		if err != nil {
			r.unread.add("Nested stack %s of stack %s could not be read: %v.", id, s.Name, err)
			continue
		}
		s.Nested[id] = child
	}
	return s, nil
}

func (r *reader) describe(ctx context.Context, name string, depth int) (*Stack, error) {
	out, err := r.stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if err != nil {
		return nil, err
	}
	if len(out.Stacks) == 0 {
		return nil, errors.New("there is no such stack")
	}
	described := out.Stacks[0]
	s := (&Stack{Name: aws.ToString(described.StackName), ID: aws.ToString(described.StackId)}).clone()
	for _, p := range described.Parameters {
		s.Parameters[aws.ToString(p.ParameterKey)] = aws.ToString(p.ParameterValue)
		if p.ResolvedValue != nil {
			s.Resolved[aws.ToString(p.ParameterKey)] = *p.ResolvedValue
		}
	}
	if depth > 1 {
		return s, nil
	}
	if root := aws.ToString(described.RootId); root != "" {
		r.unread.add("Stack %s is nested in %s, whose other resources were not read: give that stack to --stack.", s.Name, root)
	}
	atRest := []types.StackStatus{
		types.StackStatusCreateComplete, types.StackStatusUpdateComplete, types.StackStatusUpdateRollbackComplete,
		types.StackStatusImportComplete, types.StackStatusImportRollbackComplete,
	}
	if !slices.Contains(atRest, described.StackStatus) {
		r.unread.add("Stack %s is %s, and its copy starts as if its last template had been deployed in full.", s.Name, described.StackStatus)
	}
	return s, nil
}

// template prefers the original, since a transform puts the values of parameters in their place.
func (r *reader) template(ctx context.Context, id string) (template.Map, error) {
	body, err := r.templateAt(ctx, id, types.TemplateStageOriginal)
	if err != nil || needsCloudFormation(body) == "" {
		return body, err
	}
	body, err = r.templateAt(ctx, id, types.TemplateStageProcessed)
	delete(body, "Transform")
	return body, err
}

func (r *reader) templateAt(ctx context.Context, id string, stage types.TemplateStage) (template.Map, error) {
	out, err := r.stacks.GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &id, TemplateStage: stage})
	if err != nil {
		return nil, err
	}
	v, err := template.Decode([]byte(aws.ToString(out.TemplateBody)))
	if err != nil {
		return nil, fmt.Errorf("its template: %w", err)
	}
	body, _ := v.(template.Map)
	return body, nil
}

func (r *reader) resources(ctx context.Context, id string) (map[string]string, error) {
	ids := map[string]string{}
	pages := cloudformation.NewListStackResourcesPaginator(r.stacks, &cloudformation.ListStackResourcesInput{StackName: &id})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, resource := range page.StackResourceSummaries {
			ids[aws.ToString(resource.LogicalResourceId)] = aws.ToString(resource.PhysicalResourceId)
		}
	}
	return ids, nil
}
