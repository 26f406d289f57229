package asg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

// List finds the groups by the cluster's tag, in one call. Managed groups' own have that tag too,
// and are left out. What takes further calls is missing until Inspect.
func (c Client) List(ctx context.Context) ([]*Group, error) {
	found, err := c.describe(ctx, &autoscaling.DescribeAutoScalingGroupsInput{
		Filters: []types.Filter{{Name: aws.String("tag-key"), Values: []string{"kubernetes.io/cluster/" + c.Cluster}}},
	})
	var groups []*Group
	for _, described := range found {
		// Only a group that is being deleted has a status.
		if g := newGroup(described); g.tags["eks:nodegroup-name"] == "" && aws.ToString(described.Status) == "" {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b *Group) int { return strings.Compare(a.Name, b.Name) })
	return groups, err
}

func (c Client) describe(ctx context.Context, in *autoscaling.DescribeAutoScalingGroupsInput) ([]types.AutoScalingGroup, error) {
	in.MaxRecords = aws.Int32(100)
	found, err := cloud.Collect(ctx, autoscaling.NewDescribeAutoScalingGroupsPaginator(c.API, in),
		func(page *autoscaling.DescribeAutoScalingGroupsOutput) []types.AutoScalingGroup {
			return page.AutoScalingGroups
		})
	if err != nil {
		return nil, fmt.Errorf("listing Auto Scaling groups: %w", err)
	}
	return found, nil
}

// refresh reads the sizes again, just before they are written. Others set them too.
func (c Client) refresh(ctx context.Context, g *Group) error {
	found, err := c.describe(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{g.Name}})
	if len(found) > 0 {
		now := newGroup(found[0])
		g.Min, g.Max, g.Desired, g.filled = now.Min, now.Max, now.Desired, weight(now.serving())
	}
	return err
}

func newGroup(d types.AutoScalingGroup) *Group {
	g := &Group{
		Name: aws.ToString(d.AutoScalingGroupName), CreatedAt: aws.ToTime(d.CreatedTime).UTC(), Zones: d.AvailabilityZones,
		Min: int(aws.ToInt32(d.MinSize)), Max: int(aws.ToInt32(d.MaxSize)), Desired: int(aws.ToInt32(d.DesiredCapacity)),
		Subnets: strings.FieldsFunc(aws.ToString(d.VPCZoneIdentifier), func(r rune) bool { return r == ',' || r == ' ' }),
		tags:    map[string]string{}, mixed: d.MixedInstancesPolicy, warmPool: d.WarmPoolConfiguration != nil,
	}
	for _, tag := range d.Tags {
		g.tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	g.StackID = g.tags["aws:cloudformation:stack-id"]
	for _, p := range d.SuspendedProcesses {
		g.Suspended = append(g.Suspended, aws.ToString(p.ProcessName))
	}
	for _, spec := range append(templatesOf(g.mixed), d.LaunchTemplate) {
		if t := templateOf(spec); t.ID != "" && g.launch(t.ID) == nil {
			g.Launches = append(g.Launches, &Launch{Ref: t.Version, TemplateVersion: image.TemplateVersion{Template: t}})
		}
	}
	if name := aws.ToString(d.LaunchConfigurationName); name != "" {
		g.Launches = []*Launch{{Configuration: name}}
	}
	for _, i := range d.Instances {
		if state := string(i.LifecycleState); !strings.HasPrefix(state, "Terminat") && !strings.HasPrefix(state, "Detach") && !strings.HasPrefix(state, "Warmed") {
			g.Instances = append(g.Instances, newInstance(i))
		}
	}
	return g
}

func newInstance(i types.Instance) *Instance {
	units, _ := strconv.Atoi(aws.ToString(i.WeightedCapacity))
	return &Instance{
		ID: aws.ToString(i.InstanceId), Zone: aws.ToString(i.AvailabilityZone), Weight: max(units, 1),
		Standby: strings.HasSuffix(string(i.LifecycleState), "Standby"), Protected: aws.ToBool(i.ProtectedFromScaleIn),
		Machine:  Machine{ImageID: aws.ToString(i.ImageId)},
		template: templateOf(i.LaunchTemplate), configuration: aws.ToString(i.LaunchConfigurationName),
	}
}

func templateOf(spec *types.LaunchTemplateSpecification) image.Template {
	if spec == nil {
		return image.Template{}
	}
	return image.Template{ID: aws.ToString(spec.LaunchTemplateId), Version: cmp.Or(aws.ToString(spec.Version), image.Default)}
}

func templatesOf(policy *types.MixedInstancesPolicy) []*types.LaunchTemplateSpecification {
	if policy == nil || policy.LaunchTemplate == nil {
		return nil
	}
	specs := []*types.LaunchTemplateSpecification{policy.LaunchTemplate.LaunchTemplateSpecification}
	for _, override := range policy.LaunchTemplate.Overrides {
		specs = append(specs, override.LaunchTemplateSpecification)
	}
	return slices.DeleteFunc(specs, func(s *types.LaunchTemplateSpecification) bool { return s == nil })
}

func (g *Group) launch(templateID string) *Launch {
	if i := slices.IndexFunc(g.Launches, func(l *Launch) bool { return l.ID == templateID }); i >= 0 {
		return g.Launches[i]
	}
	return nil
}

// Inspect fills in the groups' templates, images and machines, and finds each instance's node.
func (c Client) Inspect(ctx context.Context, groups []*Group, nodes []*kube.Node) error {
	var (
		launches  []*Launch
		instances []*Instance
		ids, amis []string
	)
	for _, g := range groups {
		launches, instances = append(launches, g.Launches...), append(instances, g.Instances...)
	}
	if err := parallel.Each(ctx, launches, c.readLaunch); err != nil {
		return err
	}
	for _, i := range instances {
		ids = append(ids, i.ID)
	}
	machines, err := c.Machines(ctx, "instance-id", ids)
	if err != nil {
		return err
	}
	byKey := map[string]*kube.Node{}
	for _, n := range nodes {
		byKey[cmp.Or(n.InstanceID(), n.Name)] = n
	}
	for _, i := range instances {
		if m, known := machines[i.ID]; known { // EC2 takes a moment to hear of a new one.
			i.Machine = m
		}
		i.Node, amis = cmp.Or(byKey[i.ID], byKey[i.Hostname]), append(amis, i.ImageID)
	}
	for _, l := range launches {
		amis = append(amis, l.Image.ID)
	}
	images, err := c.Images.Describe(ctx, amis)
	for _, i := range instances {
		i.Image = images[i.ImageID]
	}
	for _, l := range launches {
		l.Image = cmp.Or(images[l.Image.ID], l.Image)
	}
	return err
}

// readLaunch leaves a template that was deleted without an image, for Resolve to explain.
func (c Client) readLaunch(ctx context.Context, l *Launch) error {
	if l.Configuration != "" {
		out, err := c.API.DescribeLaunchConfigurations(ctx, &autoscaling.DescribeLaunchConfigurationsInput{LaunchConfigurationNames: []string{l.Configuration}})
		if err != nil {
			return fmt.Errorf("reading launch configuration %s: %w", l.Configuration, err)
		}
		for _, found := range out.LaunchConfigurations {
			l.Image.ID, l.Profile = aws.ToString(found.ImageId), aws.ToString(found.IamInstanceProfile)
		}
		return nil
	}
	v, err := c.Images.TemplateVersion(ctx, image.Template{ID: l.ID, Version: l.Ref})
	if errors.As(err, new(*image.Problem)) {
		return nil
	}
	if err == nil {
		l.TemplateVersion, l.Image = v, image.Image{}
		l.Image.ID, err = c.Images.ID(ctx, v.ImageID)
	}
	return err
}

// Machine is an instance as EC2 describes it.
type Machine struct {
	ImageID, Hostname, Address, Profile string
	SecurityGroups                      []string
	Launched                            time.Time
}

// Machines reads the instances that match one of EC2's filters and still exist, by ID.
func (c Client) Machines(ctx context.Context, filter string, values []string) (map[string]Machine, error) {
	machines := map[string]Machine{}
	for chunk := range slices.Chunk(values, 200) {
		reservations, err := cloud.Collect(ctx, ec2.NewDescribeInstancesPaginator(c.EC2, &ec2.DescribeInstancesInput{
			Filters: []ec2types.Filter{{Name: &filter, Values: chunk}},
		}), func(page *ec2.DescribeInstancesOutput) []ec2types.Reservation { return page.Reservations })
		if err != nil {
			return nil, fmt.Errorf("reading instances: %w", err)
		}
		for _, r := range reservations {
			for _, i := range r.Instances {
				if i.State == nil || i.State.Name != ec2types.InstanceStateNameTerminated && i.State.Name != ec2types.InstanceStateNameShuttingDown {
					machines[aws.ToString(i.InstanceId)] = newMachine(i)
				}
			}
		}
	}
	return machines, nil
}

func newMachine(i ec2types.Instance) Machine {
	m := Machine{
		ImageID: aws.ToString(i.ImageId), Hostname: aws.ToString(i.PrivateDnsName), Address: aws.ToString(i.PrivateIpAddress),
		Launched: aws.ToTime(i.LaunchTime),
	}
	if i.IamInstanceProfile != nil {
		m.Profile = aws.ToString(i.IamInstanceProfile.Arn)
	}
	for _, group := range i.SecurityGroups {
		m.SecurityGroups = append(m.SecurityGroups, aws.ToString(group.GroupId))
	}
	return m
}
