// Package addon reads EKS add-ons, chooses their versions and updates them.
package addon

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

// API is the part of EKS that this package calls.
type API interface {
	eks.ListAddonsAPIClient
	eks.DescribeAddonAPIClient
	eks.DescribeAddonVersionsAPIClient
	DescribeAddonConfiguration(context.Context, *eks.DescribeAddonConfigurationInput, ...func(*eks.Options)) (*eks.DescribeAddonConfigurationOutput, error)
	UpdateAddon(context.Context, *eks.UpdateAddonInput, ...func(*eks.Options)) (*eks.UpdateAddonOutput, error)
}

// Client acts on one cluster's add-ons.
type Client struct {
	EKS     API
	Cluster string
}

// Addon is an installed add-on, with the versions that EKS has of it.
type Addon struct {
	Name    string
	Version Version
	Status  types.AddonStatus
	Catalog Catalog
	// Issues are EKS's own account of its health.
	Issues []string
	// SelfManaged marks a workload that runs an add-on's image without being one.
	SelfManaged bool

	// An update sends these back unchanged. The configuration may hold secrets.
	role, configuration *string
}

// RollingOut is the status of a self-managed one that still has pods of an earlier version.
const RollingOut types.AddonStatus = "still rolling out"

// Busy reports whether EKS is at work on the add-on.
func (a Addon) Busy() bool {
	return a.Status == types.AddonStatusCreating || a.Status == types.AddonStatusUpdating
}

// Unfinished reports whether Version may name a version that does not run yet.
func (a Addon) Unfinished() bool {
	return a.Busy() || a.Status == types.AddonStatusUpdateFailed || a.Status == RollingOut
}

// Names lists the installed add-ons in order.
func (c Client) Names(ctx context.Context) ([]string, error) {
	names, err := cloud.Collect(ctx, eks.NewListAddonsPaginator(c.EKS, &eks.ListAddonsInput{ClusterName: &c.Cluster}),
		func(page *eks.ListAddonsOutput) []string { return page.Addons })
	if err != nil {
		return nil, fmt.Errorf("listing add-ons: %w", err)
	}
	slices.Sort(names)
	return names, nil
}

// Observe reads the installed add-ons, leaving out those that are on their way out.
func (c Client) Observe(ctx context.Context) ([]Addon, error) {
	names, err := c.Names(ctx)
	if err != nil {
		return nil, err
	}
	addons, err := parallel.Map(ctx, names, c.describe)
	return slices.DeleteFunc(addons, func(a Addon) bool { return a.Name == "" }), err
}

func (c Client) describe(ctx context.Context, name string) (Addon, error) {
	a, err := c.read(ctx, name)
	if a == nil {
		return Addon{}, err
	}
	catalog, err := c.Catalog(ctx, name)
	var issues []string
	if a.Health != nil {
		for _, issue := range a.Health.Issues {
			issues = append(issues, cloud.Issue(issue.Code, issue.Message))
		}
	}
	return Addon{
		Name: name, Version: Version(aws.ToString(a.AddonVersion)), Status: a.Status, Catalog: catalog, Issues: issues,
		role: a.ServiceAccountRoleArn, configuration: a.ConfigurationValues,
	}, err
}

// Installed reads only an add-on's version and status. Both are empty if it is gone.
func (c Client) Installed(ctx context.Context, name string) (Version, types.AddonStatus, error) {
	a, err := c.read(ctx, name)
	if a == nil {
		return "", "", err
	}
	return Version(aws.ToString(a.AddonVersion)), a.Status, nil
}

// read returns nil for an add-on that is gone, or on its way out.
func (c Client) read(ctx context.Context, name string) (*types.Addon, error) {
	out, err := c.EKS.DescribeAddon(ctx, &eks.DescribeAddonInput{ClusterName: &c.Cluster, AddonName: &name})
	if cloud.Missing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading add-on %s: %w", name, err)
	}
	a := out.Addon
	if a == nil || a.Status == types.AddonStatusDeleting || a.Status == types.AddonStatusDeleteFailed {
		return nil, nil
	}
	return a, nil
}

// Catalog reads what EKS offers of an add-on.
func (c Client) Catalog(ctx context.Context, name string) (Catalog, error) {
	infos, err := cloud.Collect(ctx, eks.NewDescribeAddonVersionsPaginator(c.EKS, &eks.DescribeAddonVersionsInput{AddonName: &name}),
		func(page *eks.DescribeAddonVersionsOutput) []types.AddonInfo { return page.Addons })
	if err != nil {
		return nil, fmt.Errorf("listing the versions of add-on %s: %w", name, err)
	}
	catalog := Catalog{}
	for _, info := range infos {
		for _, version := range info.AddonVersions {
			for _, fit := range version.Compatibilities {
				if kubernetes, err := minor.Parse(aws.ToString(fit.ClusterVersion)); err == nil {
					catalog.Add(name, kubernetes, Version(aws.ToString(version.AddonVersion)), fit.DefaultVersion)
				}
			}
		}
	}
	return catalog, nil
}

// Update starts an update that changes nothing but the version, and returns its ID.
func (c Client) Update(ctx context.Context, a Addon, to Version, token string) (string, error) {
	// The role is repeated because an update without it can drop it. Pod identity
	// associations are left out because only that keeps them: an empty list deletes them.
	out, err := c.EKS.UpdateAddon(ctx, &eks.UpdateAddonInput{
		ClusterName: &c.Cluster, AddonName: &a.Name, AddonVersion: aws.String(string(to)), ClientRequestToken: &token,
		ResolveConflicts:      types.ResolveConflictsPreserve,
		ServiceAccountRoleArn: nonEmpty(a.role),
		ConfigurationValues:   nonEmpty(a.configuration),
	})
	if err != nil {
		return "", err
	}
	return update.ID(out.Update)
}

func nonEmpty(text *string) *string {
	if aws.ToString(text) == "" {
		return nil
	}
	return text
}
