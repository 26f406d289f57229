package asg

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// Tag sets a tag of the group, also in g. It makes no call if the group has it already.
func (c Client) Tag(ctx context.Context, g *cluster.ScalingGroup, key, value string) error {
	if g.Tags[key] == value {
		return nil
	}
	t := tag(g, key)
	t.Value = &value
	t.PropagateAtLaunch = aws.Bool(false)
	if _, err := c.API.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: []types.Tag{t}}); err != nil {
		return fmt.Errorf("tagging Auto Scaling group %s: %w", g.Name, err)
	}
	g.Tags[key] = value
	return nil
}

// Untag removes a tag of the group, also from g. It makes no call if the group does not have it.
func (c Client) Untag(ctx context.Context, g *cluster.ScalingGroup, key string) error {
	if _, found := g.Tags[key]; !found {
		return nil
	}
	if _, err := c.API.DeleteTags(ctx, &autoscaling.DeleteTagsInput{Tags: []types.Tag{tag(g, key)}}); err != nil {
		return fmt.Errorf("removing a tag from Auto Scaling group %s: %w", g.Name, err)
	}
	delete(g.Tags, key)
	return nil
}

func tag(g *cluster.ScalingGroup, key string) types.Tag {
	return types.Tag{ResourceId: &g.Name, ResourceType: aws.String("auto-scaling-group"), Key: &key}
}
