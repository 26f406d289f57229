// Package nodegroup reads EKS managed node groups, finds their next image and rolls them.
package nodegroup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

// API is the part of EKS that this package calls.
type API interface {
	eks.ListNodegroupsAPIClient
	eks.DescribeNodegroupAPIClient
	UpdateNodegroupConfig(context.Context, *eks.UpdateNodegroupConfigInput, ...func(*eks.Options)) (*eks.UpdateNodegroupConfigOutput, error)
	UpdateNodegroupVersion(context.Context, *eks.UpdateNodegroupVersionInput, ...func(*eks.Options)) (*eks.UpdateNodegroupVersionOutput, error)
}

// Client acts on one cluster's managed groups.
type Client struct {
	EKS     API
	Images  image.Client
	Cluster string
}

// Group is a managed node group as EKS describes it.
type Group struct {
	Name      string
	Status    types.NodegroupStatus
	CreatedAt time.Time
	Version   minor.Version
	AMIType   types.AMITypes
	Release   string
	// Template is zero for a group without a launch template of the user's.
	Template image.Template
	Role     string
	Subnets  []string
	// InstanceTypes is empty if the launch template has the type.
	InstanceTypes []string
	// Size is the desired number of nodes, of which EKS replaces MaxUnavailable at a time.
	Size, MaxUnavailable int
	Issues               []Issue

	minimalSurge bool
}

// Issue is EKS's own account of something wrong with a group.
type Issue struct {
	Text string
	// Passing issues do not keep EKS from starting an update.
	Passing bool
}

// Surge is how many nodes EKS adds while it rolls the group. It counts a subnet as a zone.
func (g Group) Surge() int {
	if g.minimalSurge {
		return 0
	}
	return max(2*len(g.Subnets), g.MaxUnavailable)
}

// Custom reports whether the group's launch template names the AMI.
func (g Group) Custom() bool { return g.AMIType == types.AMITypesCustom }

// Busy reports whether EKS is at work on the group.
func (g Group) Busy() bool {
	return g.Status == types.NodegroupStatusCreating || g.Status == types.NodegroupStatusUpdating
}

// Broken reports whether the group is in a state from which EKS updates none.
func (g Group) Broken() bool {
	return g.Status == types.NodegroupStatusCreateFailed || g.Status == types.NodegroupStatusDeleteFailed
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

// Observe reads the groups, leaving out those that are on their way out.
func (c Client) Observe(ctx context.Context) ([]Group, error) {
	names, err := c.Names(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := parallel.Map(ctx, names, c.describe)
	return slices.DeleteFunc(groups, func(g Group) bool { return g.Name == "" }), err
}

func (c Client) describe(ctx context.Context, name string) (Group, error) {
	out, err := c.EKS.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &c.Cluster, NodegroupName: &name})
	if cloud.Missing(err) {
		return Group{}, nil
	}
	if err != nil {
		return Group{}, fmt.Errorf("reading node group %s: %w", name, err)
	}
	n := out.Nodegroup
	if n == nil || n.Status == types.NodegroupStatusDeleting {
		return Group{}, nil
	}
	g := Group{Name: name, Status: n.Status, CreatedAt: aws.ToTime(n.CreatedAt).UTC(), AMIType: n.AmiType, Release: aws.ToString(n.ReleaseVersion)}
	if g.Version, err = minor.Parse(aws.ToString(n.Version)); err != nil {
		return Group{}, fmt.Errorf("reading the version of node group %s: %w", name, err)
	}
	if t := n.LaunchTemplate; t != nil {
		g.Template = image.Template{ID: aws.ToString(t.Id), Version: aws.ToString(t.Version)}
	}
	g.Role, g.Subnets = aws.ToString(n.NodeRole), n.Subnets
	g.InstanceTypes = n.InstanceTypes
	g.Size = int(aws.ToInt32(cmp.Or(n.ScalingConfig, &types.NodegroupScalingConfig{}).DesiredSize))
	pace := cmp.Or(n.UpdateConfig, &types.NodegroupUpdateConfig{})
	g.MaxUnavailable = max(1, int(aws.ToInt32(pace.MaxUnavailable)), g.Size*int(aws.ToInt32(pace.MaxUnavailablePercentage))/100)
	g.minimalSurge = pace.UpdateStrategy == types.NodegroupUpdateStrategiesMinimal
	for _, issue := range cmp.Or(n.Health, &types.NodegroupHealth{}).Issues {
		g.Issues = append(g.Issues, Issue{cloud.Issue(issue.Code, issue.Message), slices.Contains([]types.NodegroupIssueCode{
			types.NodegroupIssueCodeAsgInstanceLaunchFailures, types.NodegroupIssueCodeInstanceLimitExceeded,
			types.NodegroupIssueCodeInsufficientFreeAddresses, types.NodegroupIssueCodeClusterUnreachable,
		}, issue.Code)})
	}
	return g, nil
}

// Prepare adds the launch template version that a target with only an AMI needs.
func (c Client) Prepare(ctx context.Context, g Group, t *Target, token string) (err error) {
	if t.ImageID != "" && t.TemplateVersion == "" {
		t.TemplateVersion, err = c.Images.AddVersion(ctx, g.Template, t.ImageID, token)
	}
	return err
}

// Roll starts the update to a prepared target and returns its ID.
func (c Client) Roll(ctx context.Context, g Group, t Target, force bool, token string) (string, error) {
	in := &eks.UpdateNodegroupVersionInput{ClusterName: &c.Cluster, NodegroupName: &g.Name, Force: force, ClientRequestToken: &token}
	if t.TemplateVersion != "" {
		in.LaunchTemplate = &types.LaunchTemplateSpecification{Id: &g.Template.ID, Version: &t.TemplateVersion}
	}
	if !g.Custom() { // With a custom AMI, EKS refuses both.
		in.Version = aws.String(t.Version.String())
		if t.Release != "" {
			in.ReleaseVersion = &t.Release
		}
	}
	out, err := c.EKS.UpdateNodegroupVersion(ctx, in)
	if err != nil {
		return "", err
	}
	return update.ID(out.Update)
}

// Empty starts the update that scales a drained group to zero, and returns its ID. EKS allows no maximum of zero.
func (c Client) Empty(ctx context.Context, name, token string) (string, error) {
	out, err := c.EKS.UpdateNodegroupConfig(ctx, &eks.UpdateNodegroupConfigInput{
		ClusterName: &c.Cluster, NodegroupName: &name, ClientRequestToken: &token,
		ScalingConfig: &types.NodegroupScalingConfig{MinSize: aws.Int32(0), DesiredSize: aws.Int32(0)},
	})
	if err != nil {
		return "", err
	}
	return update.ID(out.Update)
}
