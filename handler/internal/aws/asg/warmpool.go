package asg

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// FlushWarmPool terminates the prepared instances that the group would not launch now, and counts them.
func (c Client) FlushWarmPool(ctx context.Context, g *cluster.ScalingGroup) (int, error) {
	if !g.WarmPool {
		return 0, nil
	}
	pool, err := cloud.Collect(ctx, autoscaling.NewDescribeWarmPoolPaginator(c.API, &autoscaling.DescribeWarmPoolInput{AutoScalingGroupName: &g.Name}),
		func(page *autoscaling.DescribeWarmPoolOutput) []types.Instance { return page.Instances })
	if err != nil {
		return 0, fmt.Errorf("reading the warm pool of Auto Scaling group %s: %w", g.Name, err)
	}
	var outdated []string
	for _, described := range pool {
		terminating := strings.Contains(string(described.LifecycleState), "Terminat")
		if i := newInstance(described); !terminating && !g.WouldLaunch(i) {
			outdated = append(outdated, i.ID)
		}
	}
	if len(outdated) == 0 {
		return 0, nil
	}
	// Auto Scaling's own call does not work on a warm pool.
	if _, err := c.EC2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: outdated}); err != nil {
		return 0, fmt.Errorf("emptying the warm pool of Auto Scaling group %s: %w", g.Name, err)
	}
	return len(outdated), nil
}
