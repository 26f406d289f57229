package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// parameterReader is the part of Systems Manager that Account calls.
type parameterReader interface {
	GetParameter(context.Context, *ssm.GetParameterInput, ...func(*ssm.Options)) (*ssm.GetParameterOutput, error)
}

// Account implements [template.Account], and reads each thing once. It keeps a context, since
// templates are evaluated on demand.
type Account struct {
	// Transient is the first transient error. A value whose read failed with it is unresolved.
	Transient error

	ctx context.Context
	api API
	// ssm is nil where SSM may not be read.
	ssm parameterReader

	stacks     memo[*template.Deployed]
	templates  memo[template.Value]
	parameters memo[string]
	exports    memo[map[string]string]
}

// NewAccount is for a person, who may read SSM parameters.
func NewAccount(ctx context.Context, cfg aws.Config) *Account {
	a := NewHandlerAccount(ctx, cfg)
	a.ssm = ssm.NewFromConfig(cfg)
	return a
}

// NewHandlerAccount is for the handler, whose role may read no SSM parameter but those of AMIs.
func NewHandlerAccount(ctx context.Context, cfg aws.Config) *Account {
	return newAccount(ctx, cloudformation.NewFromConfig(cfg))
}

func newAccount(ctx context.Context, api API) *Account {
	return &Account{
		ctx:        ctx,
		api:        api,
		stacks:     memo[*template.Deployed]{},
		templates:  memo[template.Value]{},
		parameters: memo[string]{},
		exports:    memo[map[string]string]{},
	}
}

type memo[T any] map[string]answer[T]

type answer[T any] struct {
	value T
	err   error
}

func (m memo[T]) get(a *Account, key string, read func() (T, error)) (T, error) {
	known, ok := m[key]
	if !ok {
		known.value, known.err = read()
		known.err = a.explained(known.err)
		m[key] = known
	}
	return known.value, known.err
}

// explained notes a transient error, and gives any error its short text.
func (a *Account) explained(err error) error {
	if err == nil {
		return nil
	}
	if a.Transient == nil && cloud.Transient(err) {
		a.Transient = err
	}
	return shortError{err}
}

type shortError struct{ cause error }

func (e shortError) Error() string { return cloud.Explain(e.cause) }
func (e shortError) Unwrap() error { return e.cause }

// Stack reads a stack's parameters and resources.
func (a *Account) Stack(id string) (*template.Deployed, error) {
	return a.stacks.get(a, id, func() (*template.Deployed, error) {
		client := Client{API: a.api}
		s, err := client.describe(a.ctx, id)
		if err != nil {
			return nil, err
		}
		deployed := &template.Deployed{
			ID: aws.ToString(s.StackId), Name: aws.ToString(s.StackName), RootID: aws.ToString(cmp.Or(s.RootId, s.StackId)),
			Since: since(s), Parameters: map[string]template.DeployedParameter{},
		}
		for _, p := range s.Parameters {
			deployed.Parameters[aws.ToString(p.ParameterKey)] = template.DeployedParameter{Value: aws.ToString(p.ParameterValue), Resolved: p.ResolvedValue}
		}
		deployed.Resources, err = client.Resources(a.ctx, id)
		return deployed, err
	})
}

// Resources lists a stack's own resources, by logical ID.
func (c Client) Resources(ctx context.Context, id string) (map[string]template.DeployedResource, error) {
	summaries, err := cloud.Collect(ctx, cloudformation.NewListStackResourcesPaginator(c.API, &cloudformation.ListStackResourcesInput{StackName: &id}),
		func(page *cloudformation.ListStackResourcesOutput) []types.StackResourceSummary {
			return page.StackResourceSummaries
		})
	if err != nil {
		return nil, fmt.Errorf("listing the resources of stack %s: %w", cloud.StackName(id), err)
	}
	resources := map[string]template.DeployedResource{}
	for _, r := range summaries {
		resources[aws.ToString(r.LogicalResourceId)] = template.DeployedResource{
			PhysicalID: aws.ToString(r.PhysicalResourceId), Status: string(r.ResourceStatus), Updated: aws.ToTime(r.LastUpdatedTimestamp),
		}
	}
	return resources, nil
}

// Template reads the template that a stack has, or is being brought to.
func (a *Account) Template(id string) (template.Value, error) {
	return a.templates.get(a, id, func() (template.Value, error) {
		out, err := a.api.GetTemplate(a.ctx, &cloudformation.GetTemplateInput{StackName: &id, TemplateStage: types.TemplateStageProcessed})
		var body template.Value
		if err == nil {
			body, err = template.Parse([]byte(aws.ToString(out.TemplateBody)))
		}
		if err != nil {
			return body, fmt.Errorf("reading the template of stack %s: %w", cloud.StackName(id), err)
		}
		return body, nil
	})
}

// Parameter reads an SSM parameter, by a name that may end in a version.
func (a *Account) Parameter(name string) (string, error) {
	return a.parameters.get(a, name, func() (string, error) {
		if a.ssm == nil {
			return "", fmt.Errorf("the handler's role does not read SSM parameter %s; `eks-upgrade plan` does", name)
		}
		out, err := a.ssm.GetParameter(a.ctx, &ssm.GetParameterInput{Name: &name})
		switch {
		case cloud.HasCode(err, "ParameterNotFound", "ParameterVersionNotFound"):
			return "", fmt.Errorf("SSM has no parameter %s", name)
		case err != nil:
			return "", fmt.Errorf("reading SSM parameter %s: %w", name, err)
		case out.Parameter == nil || out.Parameter.Type == ssmtypes.ParameterTypeSecureString:
			return "", fmt.Errorf("SSM parameter %s is a secret", name)
		default:
			return aws.ToString(out.Parameter.Value), nil
		}
	})
}

// Export reads another stack's export.
func (a *Account) Export(name string) (string, error) {
	exports, err := a.exports.get(a, "all", a.listExports)
	value, found := exports[name]
	if err == nil && !found {
		err = errors.New("no stack exports that name")
	}
	return value, err
}

func (a *Account) listExports() (map[string]string, error) {
	all, err := cloud.Collect(a.ctx, cloudformation.NewListExportsPaginator(a.api, &cloudformation.ListExportsInput{}),
		func(page *cloudformation.ListExportsOutput) []types.Export { return page.Exports })
	exports := map[string]string{}
	for _, export := range all {
		exports[aws.ToString(export.Name)] = aws.ToString(export.Value)
	}
	return exports, err
}
