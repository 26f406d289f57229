package nodegroup

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// unavailableOf is EKS's default of one node if the configuration has neither value.
func unavailableOf(config *types.NodegroupUpdateConfig) cluster.Unavailable {
	if percentage := aws.ToInt32(config.MaxUnavailablePercentage); percentage > 0 {
		return cluster.Unavailable{Value: int(percentage), Percent: true}
	}
	return cluster.Unavailable{Value: max(int(aws.ToInt32(config.MaxUnavailable)), 1)}
}

// SetUnavailable starts the update that sets how many nodes are replaced at a time, and returns its ID.
// It repeats the group's update strategy, since AWS does not say that one which is left out stays.
func (c Client) SetUnavailable(ctx context.Context, g cluster.ManagedGroup, to cluster.Unavailable, token string) (string, error) {
	config := &types.NodegroupUpdateConfig{UpdateStrategy: types.NodegroupUpdateStrategiesDefault}
	if g.MinimalSurge {
		config.UpdateStrategy = types.NodegroupUpdateStrategiesMinimal
	}
	if to.Percent {
		config.MaxUnavailablePercentage = aws.Int32(int32(to.Value))
	} else {
		config.MaxUnavailable = aws.Int32(int32(to.Value))
	}
	out, err := c.EKS.UpdateNodegroupConfig(ctx, &eks.UpdateNodegroupConfigInput{
		ClusterName: &c.Cluster, NodegroupName: &g.Name, ClientRequestToken: &token, UpdateConfig: config,
	})
	if err != nil {
		return "", err
	}
	return update.ID(out.Update)
}

// NoteRaise writes the tag that says how to undo a raise.
func (c Client) NoteRaise(ctx context.Context, g cluster.ManagedGroup, raise cluster.Raise) error {
	_, err := c.EKS.TagResource(ctx, &eks.TagResourceInput{ResourceArn: &g.ARN, Tags: map[string]string{cluster.MaxUnavailableTag: raise.Tag()}})
	if err != nil {
		return fmt.Errorf("tagging node group %s: %w", g.Name, err)
	}
	return nil
}

// Untag removes a tag. It succeeds if the group lacks it, or is gone.
func (c Client) Untag(ctx context.Context, g cluster.ManagedGroup, key string) error {
	_, err := c.EKS.UntagResource(ctx, &eks.UntagResourceInput{ResourceArn: &g.ARN, TagKeys: []string{key}})
	if err != nil && !cloud.Missing(err) {
		return fmt.Errorf("removing a tag of node group %s: %w", g.Name, err)
	}
	return nil
}
