package asg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
)

// point makes the group launch the target. A group that follows $Latest or $Default goes on doing so.
func (c Client) point(ctx context.Context, g *Group, l *Launch, t Target, token func(parts ...string) string) (err error) {
	if _, noted := read[repointing](g, templateTag+l.ID); !noted {
		if err := write(ctx, c, g, templateTag+l.ID, repointing{tagFormat, l.Ref, l.Version, t.TemplateVersion}); err != nil {
			return err
		}
	}
	if t.TemplateVersion != "" {
		return c.setRef(ctx, g, l.ID, t.TemplateVersion)
	}
	added, err := c.Images.AddVersion(ctx, l.Template, t.Images[l.ID], token(l.ID, l.Version, t.Images[l.ID]))
	switch {
	case err != nil || l.Ref == image.Latest:
		return err
	case l.Ref == image.Default:
		return c.Images.SetDefault(ctx, image.Template{ID: l.ID, Version: added})
	default:
		return c.setRef(ctx, g, l.ID, added)
	}
}

// putBack reverses point, unless someone has moved the group on since.
func (c Client) putBack(ctx context.Context, g *Group, l *Launch) error {
	before, noted := read[repointing](g, templateTag+l.ID)
	switch {
	case !noted || l.Version == before.Version:
		return nil
	case before.To != "" && l.Ref == before.To:
		return c.setRef(ctx, g, l.ID, before.Ref)
	case l.CopiedFrom != before.Version:
		return nil
	case l.Ref == image.Latest:
		return c.Images.DeleteVersion(ctx, l.Template)
	case l.Ref == image.Default:
		return c.Images.SetDefault(ctx, image.Template{ID: l.ID, Version: before.Version})
	default:
		return c.setRef(ctx, g, l.ID, before.Ref)
	}
}

func (c Client) setRef(ctx context.Context, g *Group, id, version string) error {
	if g.mixed == nil {
		return c.update(ctx, g, &autoscaling.UpdateAutoScalingGroupInput{
			LaunchTemplate: &types.LaunchTemplateSpecification{LaunchTemplateId: &id, Version: &version},
		})
	}
	// The policy goes back whole, or its overrides would be lost.
	for _, spec := range templatesOf(g.mixed) {
		if spec.LaunchTemplateName = nil; templateOf(spec).ID == id { // It is described with both, and takes one.
			spec.Version = &version
		}
	}
	return c.update(ctx, g, &autoscaling.UpdateAutoScalingGroupInput{MixedInstancesPolicy: g.mixed})
}

// flushWarmPool terminates the prepared instances that the group would not launch now, and counts them.
func (c Client) flushWarmPool(ctx context.Context, g *Group) (int, error) {
	if !g.warmPool {
		return 0, nil
	}
	pool, err := cloud.Collect(ctx, autoscaling.NewDescribeWarmPoolPaginator(c.API, &autoscaling.DescribeWarmPoolInput{AutoScalingGroupName: &g.Name}),
		func(page *autoscaling.DescribeWarmPoolOutput) []types.Instance { return page.Instances })
	var stale []string
	for _, i := range slices.DeleteFunc(pool, func(i types.Instance) bool { return strings.Contains(string(i.LifecycleState), "Terminat") }) {
		if instance := newInstance(i); !g.current(instance) {
			stale = append(stale, instance.ID)
		}
	}
	if len(stale) > 0 { // Auto Scaling's own call does not work on a warm pool.
		_, err = c.EC2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: stale})
	}
	if err != nil {
		return 0, fmt.Errorf("emptying the warm pool of %s: %w", g.Name, err)
	}
	return len(stale), nil
}
