// Package nodegroup reads EKS managed node groups and starts their updates.
package nodegroup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// API is the part of EKS that this package calls.
type API interface {
	eks.ListNodegroupsAPIClient
	eks.DescribeNodegroupAPIClient
	TagResource(context.Context, *eks.TagResourceInput, ...func(*eks.Options)) (*eks.TagResourceOutput, error)
	UntagResource(context.Context, *eks.UntagResourceInput, ...func(*eks.Options)) (*eks.UntagResourceOutput, error)
	UpdateNodegroupConfig(context.Context, *eks.UpdateNodegroupConfigInput, ...func(*eks.Options)) (*eks.UpdateNodegroupConfigOutput, error)
	UpdateNodegroupVersion(context.Context, *eks.UpdateNodegroupVersionInput, ...func(*eks.Options)) (*eks.UpdateNodegroupVersionOutput, error)
}

// Client acts on one cluster's managed groups.
type Client struct {
	EKS     API
	Cluster string
}

// Names lists the groups in order.
func (c Client) Names(ctx context.Context) ([]string, error) {
	names, err := cloud.Collect(ctx, eks.NewListNodegroupsPaginator(c.EKS, &eks.ListNodegroupsInput{ClusterName: &c.Cluster}),
		func(page *eks.ListNodegroupsOutput) []string { return page.Nodegroups })
	if err != nil {
		return nil, fmt.Errorf("listing node groups: %w", err)
	}
	slices.Sort(names)
	return names, nil
}

// Describe reads a group. The name is empty if it is deleted, or being deleted.
func (c Client) Describe(ctx context.Context, name string) (cluster.ManagedGroup, error) {
	out, err := c.EKS.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &c.Cluster, NodegroupName: &name})
	if cloud.Missing(err) {
		return cluster.ManagedGroup{}, nil
	}
	if err != nil {
		return cluster.ManagedGroup{}, fmt.Errorf("reading node group %s: %w", name, err)
	}
	n := out.Nodegroup
	if n == nil || n.Status == types.NodegroupStatusDeleting {
		return cluster.ManagedGroup{}, nil
	}
	version, err := minor.Parse(aws.ToString(n.Version))
	if err != nil {
		return cluster.ManagedGroup{}, fmt.Errorf("reading the version of node group %s: %w", name, err)
	}
	return newGroup(name, version, n), nil
}

// temporaryIssues do not keep EKS from starting an update.
var temporaryIssues = []types.NodegroupIssueCode{
	types.NodegroupIssueCodeAsgInstanceLaunchFailures,
	types.NodegroupIssueCodeInstanceLimitExceeded,
	types.NodegroupIssueCodeInsufficientFreeAddresses,
	types.NodegroupIssueCodeClusterUnreachable,
}

func newGroup(name string, version minor.Version, n *types.Nodegroup) cluster.ManagedGroup {
	scaling := cmp.Or(n.ScalingConfig, &types.NodegroupScalingConfig{})
	updates := cmp.Or(n.UpdateConfig, &types.NodegroupUpdateConfig{})
	size := int(aws.ToInt32(scaling.DesiredSize))
	unavailable := unavailableOf(updates)
	g := cluster.ManagedGroup{
		Name:           name,
		ARN:            aws.ToString(n.NodegroupArn),
		Status:         n.Status,
		CreatedAt:      aws.ToTime(n.CreatedAt).UTC(),
		Version:        version,
		AMIType:        n.AmiType,
		Release:        aws.ToString(n.ReleaseVersion),
		Role:           aws.ToString(n.NodeRole),
		Subnets:        n.Subnets,
		InstanceTypes:  n.InstanceTypes,
		Size:           size,
		MaxUnavailable: unavailable.Of(size),
		Unavailable:    unavailable,
		RaiseTag:       n.Tags[cluster.MaxUnavailableTag],
		MinimalSurge:   updates.UpdateStrategy == types.NodegroupUpdateStrategiesMinimal,
	}
	for key := range n.Tags {
		if key != cluster.MaxUnavailableTag && !strings.HasPrefix(key, "aws:") {
			g.OtherTags++
		}
	}
	if t := n.LaunchTemplate; t != nil {
		g.Template = cluster.Template{ID: aws.ToString(t.Id), Version: aws.ToString(t.Version)}
	}
	for _, issue := range cmp.Or(n.Health, &types.NodegroupHealth{}).Issues {
		g.Issues = append(g.Issues, cluster.Issue{
			Text:      cloud.Issue(issue.Code, issue.Message),
			Temporary: slices.Contains(temporaryIssues, issue.Code),
		})
	}
	return g
}

// Update is what a group is rolled to. Empty fields are left to EKS.
type Update struct {
	Version         minor.Version
	Release         string
	TemplateVersion string
	Force           bool
}

// Roll starts an update that replaces the group's nodes, and returns its ID.
func (c Client) Roll(ctx context.Context, g cluster.ManagedGroup, to Update, token string) (string, error) {
	in := &eks.UpdateNodegroupVersionInput{ClusterName: &c.Cluster, NodegroupName: &g.Name, Force: to.Force, ClientRequestToken: &token}
	if to.TemplateVersion != "" {
		in.LaunchTemplate = &types.LaunchTemplateSpecification{Id: &g.Template.ID, Version: &to.TemplateVersion}
	}
	if !g.Custom() { // With a custom AMI, EKS refuses both.
		in.Version = aws.String(to.Version.String())
		in.ReleaseVersion = cloud.Optional(to.Release)
	}
	out, err := c.EKS.UpdateNodegroupVersion(ctx, in)
	if err != nil {
		return "", err
	}
	return update.ID(out.Update)
}

// ScaleToZero starts the update that scales a drained group to zero, and returns its ID.
// EKS allows no maximum of zero, so an autoscaler can still add one node.
func (c Client) ScaleToZero(ctx context.Context, name, token string) (string, error) {
	out, err := c.EKS.UpdateNodegroupConfig(ctx, &eks.UpdateNodegroupConfigInput{
		ClusterName: &c.Cluster, NodegroupName: &name, ClientRequestToken: &token,
		ScalingConfig: &types.NodegroupScalingConfig{MinSize: aws.Int32(0), DesiredSize: aws.Int32(0), MaxSize: aws.Int32(1)},
	})
	if err != nil {
		return "", err
	}
	return update.ID(out.Update)
}
