package capture

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

func (r *reader) readNodegroups(ctx context.Context) error {
	var names []string
	pages := eks.NewListNodegroupsPaginator(r.eks, &eks.ListNodegroupsInput{ClusterName: &r.options.Cluster})
	if err := eachPage(ctx, pages, func(page *eks.ListNodegroupsOutput) { names = append(names, page.Nodegroups...) }); err != nil {
		return err
	}
	for _, name := range sortedSet(names) {
		out, err := r.eks.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &r.options.Cluster, NodegroupName: &name})
		if ignoreDeleted(err) != nil {
			return fmt.Errorf("node group %s: %w", name, err)
		}
		if err != nil || out.Nodegroup == nil || out.Nodegroup.Status == ekstypes.NodegroupStatusDeleting {
			continue
		}
		if status := out.Nodegroup.Status; status != ekstypes.NodegroupStatusActive && status != ekstypes.NodegroupStatusDegraded {
			r.inFlux("node group "+name, string(status))
		}
		r.capture.Nodegroups = append(r.capture.Nodegroups, newNodegroup(name, out.Nodegroup))
	}
	return nil
}

func newNodegroup(name string, from *ekstypes.Nodegroup) Nodegroup {
	updates := cmp.Or(from.UpdateConfig, &ekstypes.NodegroupUpdateConfig{})
	g := Nodegroup{
		Name:                     name,
		Version:                  minor.Find(aws.ToString(from.Version)),
		AMIType:                  string(from.AmiType),
		Release:                  aws.ToString(from.ReleaseVersion),
		Size:                     int(aws.ToInt32(cmp.Or(from.ScalingConfig, &ekstypes.NodegroupScalingConfig{}).DesiredSize)),
		MaxUnavailable:           int(aws.ToInt32(updates.MaxUnavailable)),
		MaxUnavailablePercentage: int(aws.ToInt32(updates.MaxUnavailablePercentage)),
		UpdateStrategy:           string(updates.UpdateStrategy),
		InstanceTypes:            from.InstanceTypes,
		Subnets:                  from.Subnets,
		Role:                     lastSegment(from.NodeRole),
		Labels:                   from.Labels,
	}
	if t := from.LaunchTemplate; t != nil {
		g.Template = TemplateRef{ID: aws.ToString(t.Id), Version: aws.ToString(t.Version)}
	}
	if issues := cmp.Or(from.Health, &ekstypes.NodegroupHealth{}).Issues; len(issues) > 0 {
		g.Issue = string(issues[0].Code)
	}
	effects := map[ekstypes.TaintEffect]corev1.TaintEffect{
		ekstypes.TaintEffectNoSchedule:       corev1.TaintEffectNoSchedule,
		ekstypes.TaintEffectNoExecute:        corev1.TaintEffectNoExecute,
		ekstypes.TaintEffectPreferNoSchedule: corev1.TaintEffectPreferNoSchedule,
	}
	for _, t := range from.Taints {
		g.Taints = append(g.Taints, corev1.Taint{Key: aws.ToString(t.Key), Value: aws.ToString(t.Value), Effect: effects[t.Effect]})
	}
	return g
}

// readScalingGroups also gives the managed groups their instances, since EKS's own groups have the cluster's tag too.
func (r *reader) readScalingGroups(ctx context.Context) error {
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(r.scaling, &autoscaling.DescribeAutoScalingGroupsInput{
		Filters:    []scalingtypes.Filter{{Name: aws.String("tag-key"), Values: []string{"kubernetes.io/cluster/" + r.options.Cluster}}},
		MaxRecords: aws.Int32(100),
	})
	var listed []scalingtypes.AutoScalingGroup
	err := eachPage(ctx, pages, func(page *autoscaling.DescribeAutoScalingGroupsOutput) {
		listed = append(listed, page.AutoScalingGroups...)
	})
	if err != nil {
		return err
	}
	for _, described := range listed {
		managed := tag(described, "eks:nodegroup-name")
		if i := slices.IndexFunc(r.capture.Nodegroups, func(g Nodegroup) bool { return g.Name == managed }); i >= 0 {
			r.capture.Nodegroups[i].Instances = append(r.capture.Nodegroups[i].Instances, members(described)...)
		}
		beingDeleted := described.Status != nil
		if managed != "" || beingDeleted {
			continue
		}
		g := newScalingGroup(described)
		if g.Configuration, err = r.readConfiguration(ctx, described.LaunchConfigurationName); err != nil {
			return fmt.Errorf("the launch configuration of %s: %w", g.Name, err)
		}
		r.capture.ScalingGroups = append(r.capture.ScalingGroups, g)
	}
	slices.SortFunc(r.capture.ScalingGroups, func(a, b ScalingGroup) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

func (r *reader) readConfiguration(ctx context.Context, name *string) (*Configuration, error) {
	if aws.ToString(name) == "" {
		return nil, nil
	}
	out, err := r.scaling.DescribeLaunchConfigurations(ctx, &autoscaling.DescribeLaunchConfigurationsInput{LaunchConfigurationNames: []string{*name}})
	if err != nil {
		return nil, err
	}
	configuration := &Configuration{Name: *name}
	for _, found := range out.LaunchConfigurations {
		configuration.Image = aws.ToString(found.ImageId)
	}
	return configuration, nil
}

func newScalingGroup(from scalingtypes.AutoScalingGroup) ScalingGroup {
	g := ScalingGroup{
		Name:      aws.ToString(from.AutoScalingGroupName),
		Min:       int(aws.ToInt32(from.MinSize)),
		Max:       int(aws.ToInt32(from.MaxSize)),
		Desired:   int(aws.ToInt32(from.DesiredCapacity)),
		Subnets:   strings.Fields(strings.ReplaceAll(aws.ToString(from.VPCZoneIdentifier), ",", " ")),
		WarmPool:  from.WarmPoolConfiguration != nil,
		Protected: slices.ContainsFunc(from.Instances, func(i scalingtypes.Instance) bool { return aws.ToBool(i.ProtectedFromScaleIn) }),
		Operator:  aws.ToString(cmp.Or(from.Operator, &scalingtypes.Operator{}).Principal),
		LogicalID: tag(from, "aws:cloudformation:logical-id"),
		Instances: members(from),
	}
	if parts := strings.Split(tag(from, "aws:cloudformation:stack-id"), "/"); len(parts) == 3 {
		g.Stack = parts[1]
	}
	for _, t := range from.Tags {
		if key := aws.ToString(t.Key); !strings.HasPrefix(key, "aws:") && !strings.HasPrefix(key, "kubernetes.io/cluster/") {
			g.OtherTags++
		}
	}
	for _, process := range from.SuspendedProcesses {
		g.Suspended = append(g.Suspended, aws.ToString(process.ProcessName))
	}
	g.addTemplate(from.LaunchTemplate)
	if policy := from.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		g.addPolicy(policy.LaunchTemplate)
	}
	return g
}

func (g *ScalingGroup) addPolicy(policy *scalingtypes.LaunchTemplate) {
	g.Mixed = true
	g.addTemplate(policy.LaunchTemplateSpecification)
	for _, override := range policy.Overrides {
		g.addTemplate(override.LaunchTemplateSpecification)
		g.OverrideImage = cmp.Or(g.OverrideImage, aws.ToString(override.ImageId))
		if weight, err := strconv.Atoi(aws.ToString(override.WeightedCapacity)); err == nil {
			g.Weights = sortedSet(append(g.Weights, weight))
		}
	}
}

func (g *ScalingGroup) addTemplate(spec *scalingtypes.LaunchTemplateSpecification) {
	if ref := newTemplateRef(spec); ref.ID != "" && !slices.Contains(g.Templates, ref) {
		g.Templates = append(g.Templates, ref)
	}
}

func newTemplateRef(spec *scalingtypes.LaunchTemplateSpecification) TemplateRef {
	if spec == nil {
		return TemplateRef{}
	}
	return TemplateRef{ID: aws.ToString(spec.LaunchTemplateId), Version: cmp.Or(aws.ToString(spec.Version), "$Default")}
}

// members leaves out the instances that are on their way out, or in a warm pool.
func members(group scalingtypes.AutoScalingGroup) (instances []Instance) {
	for _, i := range group.Instances {
		state := string(i.LifecycleState)
		if state != "InService" && !strings.HasPrefix(state, "Pending") && !strings.HasSuffix(state, "Standby") {
			continue
		}
		instances = append(instances, Instance{
			ID:            aws.ToString(i.InstanceId),
			Zone:          aws.ToString(i.AvailabilityZone),
			Template:      newTemplateRef(i.LaunchTemplate),
			Configuration: aws.ToString(i.LaunchConfigurationName),
		})
	}
	return instances
}

func tag(group scalingtypes.AutoScalingGroup, key string) string {
	for _, t := range group.Tags {
		if aws.ToString(t.Key) == key {
			return aws.ToString(t.Value)
		}
	}
	return ""
}
