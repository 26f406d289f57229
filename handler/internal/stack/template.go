package stack

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// Known returns what Ref gives in a stack: for its parameters, its pseudo parameters and its resources.
func (c Client) Known(ctx context.Context, id string) (map[string]string, error) {
	s, err := c.describe(ctx, id)
	if err != nil {
		return nil, err
	}
	known := map[string]string{"AWS::StackName": aws.ToString(s.StackName), "AWS::StackId": aws.ToString(s.StackId)}
	if a, err := arn.Parse(aws.ToString(s.StackId)); err == nil {
		known["AWS::Partition"], known["AWS::Region"], known["AWS::AccountId"] = a.Partition, a.Region, a.AccountID
	}
	for _, p := range s.Parameters {
		if known[aws.ToString(p.ParameterKey)] = aws.ToString(p.ParameterValue); p.ResolvedValue != nil {
			known[aws.ToString(p.ParameterKey)] = *p.ResolvedValue
		}
	}
	resources, err := cloud.Collect(ctx, cloudformation.NewListStackResourcesPaginator(c.API, &cloudformation.ListStackResourcesInput{StackName: &id}),
		func(page *cloudformation.ListStackResourcesOutput) []types.StackResourceSummary {
			return page.StackResourceSummaries
		})
	if err != nil {
		return nil, fmt.Errorf("listing the resources of stack %s: %w", Name(id), err)
	}
	for _, r := range resources {
		if r.PhysicalResourceId != nil {
			known[aws.ToString(r.LogicalResourceId)] = *r.PhysicalResourceId
		}
	}
	return known, nil
}

// Template reads the template that a stack is being brought to.
func (c Client) Template(ctx context.Context, id string) (template.Value, error) {
	out, err := c.API.GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &id, TemplateStage: types.TemplateStageProcessed})
	var body template.Value
	if err == nil {
		body, err = template.ParseDeployed([]byte(aws.ToString(out.TemplateBody)))
	}
	if err != nil {
		return body, fmt.Errorf("reading the template of stack %s: %w", Name(id), err)
	}
	return body, nil
}
