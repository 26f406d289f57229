package asg

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// SetDesired sets the desired capacity, and raises the maximum to it if that is lower.
func (c Client) SetDesired(ctx context.Context, g *cluster.ScalingGroup, desired int) error {
	in := &autoscaling.UpdateAutoScalingGroupInput{DesiredCapacity: aws.Int32(int32(desired))}
	if desired > g.Max {
		in.MaxSize = in.DesiredCapacity
	}
	return c.update(ctx, g, in)
}

// SetMax sets the maximum size.
func (c Client) SetMax(ctx context.Context, g *cluster.ScalingGroup, size int) error {
	return c.update(ctx, g, &autoscaling.UpdateAutoScalingGroupInput{MaxSize: aws.Int32(int32(size))})
}

// ScaleToZero empties a drained group permanently. A maximum of zero keeps autoscalers from filling it again.
func (c Client) ScaleToZero(ctx context.Context, g *cluster.ScalingGroup) error {
	if g.Max > 0 {
		// Terminating by ID first would be simpler, but Auto Scaling would replace what the minimum asks for.
		zero := aws.Int32(0)
		return c.update(ctx, g, &autoscaling.UpdateAutoScalingGroupInput{MinSize: zero, MaxSize: zero, DesiredCapacity: zero})
	}
	for _, i := range g.ActiveInstances() { // These are protected from scale-in.
		if err := c.Terminate(ctx, i.ID, false); err != nil {
			return err
		}
	}
	return nil
}

// SetTemplateVersion makes the group launch another version of one of its launch templates.
func (c Client) SetTemplateVersion(ctx context.Context, g *cluster.ScalingGroup, t cluster.Template) error {
	if g.MixedPolicy == nil {
		return c.update(ctx, g, &autoscaling.UpdateAutoScalingGroupInput{
			LaunchTemplate: &types.LaunchTemplateSpecification{LaunchTemplateId: &t.ID, Version: &t.Version},
		})
	}
	// The policy goes back whole, or its overrides would be lost.
	for _, template := range templatesOf(g.MixedPolicy) {
		template.LaunchTemplateName = nil // It is described with a name and an ID, and may be given only one.
		if cluster.TemplateOf(template).ID == t.ID {
			template.Version = &t.Version
		}
	}
	return c.update(ctx, g, &autoscaling.UpdateAutoScalingGroupInput{MixedInstancesPolicy: g.MixedPolicy})
}

func (c Client) update(ctx context.Context, g *cluster.ScalingGroup, in *autoscaling.UpdateAutoScalingGroupInput) error {
	in.AutoScalingGroupName = &g.Name
	_, err := c.API.UpdateAutoScalingGroup(ctx, in)
	if cloud.HasCode(err, "ScalingActivityInProgress") {
		err = cloud.MarkTransient(err)
	}
	if err != nil {
		return fmt.Errorf("updating Auto Scaling group %s: %w", g.Name, err)
	}
	return nil
}

// Terminate terminates an instance. Unless the capacity is decremented, Auto Scaling launches another.
func (c Client) Terminate(ctx context.Context, instanceID string, decrement bool) error {
	_, err := c.API.TerminateInstanceInAutoScalingGroup(ctx,
		&autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: &instanceID, ShouldDecrementDesiredCapacity: &decrement},
		func(o *autoscaling.Options) { o.RetryMaxAttempts = 1 }, // It takes no token, so the group must be read again before a retry.
	)
	if cloud.HasCode(err, "ValidationError", "ScalingActivityInProgress") {
		err = cloud.MarkTransient(err) // The instance or the group changed since it was read.
	}
	if err != nil {
		return fmt.Errorf("terminating instance %s: %w", instanceID, err)
	}
	return nil
}

// SuspendRebalance suspends AZRebalance.
func (c Client) SuspendRebalance(ctx context.Context, g *cluster.ScalingGroup) error {
	in := &autoscaling.SuspendProcessesInput{AutoScalingGroupName: &g.Name, ScalingProcesses: []string{cluster.AZRebalance}}
	if _, err := c.API.SuspendProcesses(ctx, in); err != nil {
		return fmt.Errorf("suspending %s on %s: %w", cluster.AZRebalance, g.Name, err)
	}
	return nil
}

// ResumeRebalance resumes AZRebalance.
func (c Client) ResumeRebalance(ctx context.Context, g *cluster.ScalingGroup) error {
	in := &autoscaling.ResumeProcessesInput{AutoScalingGroupName: &g.Name, ScalingProcesses: []string{cluster.AZRebalance}}
	if _, err := c.API.ResumeProcesses(ctx, in); err != nil {
		return fmt.Errorf("resuming %s on %s: %w", cluster.AZRebalance, g.Name, err)
	}
	return nil
}

// LastFailure is Auto Scaling's message for a recent activity that failed. It is empty if none can be read.
func (c Client) LastFailure(ctx context.Context, g *cluster.ScalingGroup) string {
	out, err := c.API.DescribeScalingActivities(ctx, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &g.Name, MaxRecords: aws.Int32(10)})
	if err != nil {
		return ""
	}
	for _, activity := range out.Activities {
		if activity.StatusCode == types.ScalingActivityStatusCodeFailed {
			return aws.ToString(activity.StatusMessage)
		}
	}
	return ""
}
