package fake

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/eksaddon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/noderole"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

type eksOption = func(*eks.Options)

type controlPlaneAPI struct {
	controlplane.API
	aws *AWS
}

func (f controlPlaneAPI) DescribeCluster(_ context.Context, in *eks.DescribeClusterInput, _ ...eksOption) (*eks.DescribeClusterOutput, error) {
	return serve(f.aws, "DescribeCluster", *in.Name, func() (*eks.DescribeClusterOutput, error) {
		c := f.aws.ControlPlane
		return &eks.DescribeClusterOutput{Cluster: &types.Cluster{
			Version:   aws.String(c.Version.String()),
			Status:    c.Status,
			CreatedAt: &c.CreatedAt,
			Endpoint:  &c.Endpoint,
		}}, nil
	})
}

func (f controlPlaneAPI) UpdateClusterVersion(_ context.Context, in *eks.UpdateClusterVersionInput, _ ...eksOption) (*eks.UpdateClusterVersionOutput, error) {
	return serve(f.aws, "UpdateClusterVersion", *in.ClientRequestToken, func() (*eks.UpdateClusterVersionOutput, error) {
		u := f.aws.Start(Update{Type: types.UpdateTypeVersionUpdate, Token: *in.ClientRequestToken, Version: *in.Version, Force: in.Force})
		return &eks.UpdateClusterVersionOutput{Update: u.described()}, nil
	})
}

type addonAPI struct {
	eksaddon.API
	aws *AWS
}

func (f addonAPI) ListAddons(_ context.Context, in *eks.ListAddonsInput, _ ...eksOption) (*eks.ListAddonsOutput, error) {
	return serve(f.aws, "ListAddons", *in.ClusterName, func() (*eks.ListAddonsOutput, error) {
		return &eks.ListAddonsOutput{Addons: slices.Collect(maps.Keys(f.aws.Addons))}, nil
	})
}

func (f addonAPI) DescribeAddon(_ context.Context, in *eks.DescribeAddonInput, _ ...eksOption) (*eks.DescribeAddonOutput, error) {
	return serve(f.aws, "DescribeAddon", *in.AddonName, func() (*eks.DescribeAddonOutput, error) {
		a, found := f.aws.Addons[*in.AddonName]
		if !found {
			return nil, ErrNotFound
		}
		return &eks.DescribeAddonOutput{Addon: &types.Addon{
			AddonVersion:        aws.String(string(a.Version)),
			Status:              a.Status,
			ConfigurationValues: &a.Configuration,
		}}, nil
	})
}

// DescribeAddonVersions lists the Catalog of the add-on in AWS.Addons, or else that in AWS.Catalogs.
func (f addonAPI) DescribeAddonVersions(_ context.Context, in *eks.DescribeAddonVersionsInput, _ ...eksOption) (*eks.DescribeAddonVersionsOutput, error) {
	return serve(f.aws, "DescribeAddonVersions", *in.AddonName, func() (*eks.DescribeAddonVersionsOutput, error) {
		var info types.AddonInfo
		catalog := f.aws.Addons[*in.AddonName].Catalog
		if catalog == nil {
			catalog = f.aws.Catalogs[*in.AddonName]
		}
		for kubernetes, offer := range catalog {
			for _, v := range offer.Versions {
				info.AddonVersions = append(info.AddonVersions, types.AddonVersionInfo{
					AddonVersion:    aws.String(string(v)),
					Compatibilities: []types.Compatibility{{ClusterVersion: aws.String(kubernetes.String()), DefaultVersion: v == offer.Default}},
				})
			}
		}
		return &eks.DescribeAddonVersionsOutput{Addons: []types.AddonInfo{info}}, nil
	})
}

func (f addonAPI) UpdateAddon(_ context.Context, in *eks.UpdateAddonInput, _ ...eksOption) (*eks.UpdateAddonOutput, error) {
	return serve(f.aws, "UpdateAddon", *in.ClientRequestToken, func() (*eks.UpdateAddonOutput, error) {
		u := f.aws.Start(Update{Subject: subject(in.AddonName, nil), Type: types.UpdateTypeAddonUpdate, Token: *in.ClientRequestToken, Version: *in.AddonVersion})
		return &eks.UpdateAddonOutput{Update: u.described()}, nil
	})
}

type groupAPI struct {
	nodegroup.API
	aws *AWS
}

func (f groupAPI) ListNodegroups(_ context.Context, in *eks.ListNodegroupsInput, _ ...eksOption) (*eks.ListNodegroupsOutput, error) {
	return serve(f.aws, "ListNodegroups", *in.ClusterName, func() (*eks.ListNodegroupsOutput, error) {
		return &eks.ListNodegroupsOutput{Nodegroups: slices.Collect(maps.Keys(f.aws.Groups))}, nil
	})
}

func (f groupAPI) DescribeNodegroup(_ context.Context, in *eks.DescribeNodegroupInput, _ ...eksOption) (*eks.DescribeNodegroupOutput, error) {
	return serve(f.aws, "DescribeNodegroup", *in.NodegroupName, func() (*eks.DescribeNodegroupOutput, error) {
		g, found := f.aws.Groups[*in.NodegroupName]
		if !found {
			return nil, ErrNotFound
		}
		return &eks.DescribeNodegroupOutput{Nodegroup: &types.Nodegroup{
			NodegroupArn:   in.NodegroupName,
			UpdateConfig:   updateConfig(g),
			Tags:           map[string]string{cluster.MaxUnavailableTag: g.RaiseTag},
			Status:         g.Status,
			Version:        aws.String(g.Version.String()),
			AmiType:        g.AMIType,
			ReleaseVersion: &g.Release,
			NodeRole:       &g.Role,
			LaunchTemplate: &types.LaunchTemplateSpecification{Id: &g.Template.ID, Version: &g.Template.Version},
			ScalingConfig:  &types.NodegroupScalingConfig{DesiredSize: aws.Int32(int32(g.Size))},
		}}, nil
	})
}

func updateConfig(g cluster.ManagedGroup) *types.NodegroupUpdateConfig {
	config := &types.NodegroupUpdateConfig{}
	if g.MinimalSurge {
		config.UpdateStrategy = types.NodegroupUpdateStrategiesMinimal
	}
	if g.Unavailable.Percent {
		config.MaxUnavailablePercentage = aws.Int32(int32(g.Unavailable.Value))
	} else {
		config.MaxUnavailable = aws.Int32(int32(g.Unavailable.Value))
	}
	return config
}

// TagResource and UntagResource know only cluster.MaxUnavailableTag. A group's ARN is its name.
func (f groupAPI) TagResource(_ context.Context, in *eks.TagResourceInput, _ ...eksOption) (*eks.TagResourceOutput, error) {
	return serve(f.aws, "TagResource", *in.ResourceArn, func() (*eks.TagResourceOutput, error) {
		f.setTag(*in.ResourceArn, in.Tags[cluster.MaxUnavailableTag])
		return &eks.TagResourceOutput{}, nil
	})
}

func (f groupAPI) UntagResource(_ context.Context, in *eks.UntagResourceInput, _ ...eksOption) (*eks.UntagResourceOutput, error) {
	return serve(f.aws, "UntagResource", *in.ResourceArn, func() (*eks.UntagResourceOutput, error) {
		if slices.Contains(in.TagKeys, cluster.MaxUnavailableTag) {
			f.setTag(*in.ResourceArn, "")
		}
		return &eks.UntagResourceOutput{}, nil
	})
}

func (f groupAPI) setTag(group, value string) {
	g := f.aws.Groups[group]
	g.RaiseTag = value
	f.aws.Groups[group] = g
}

func (f groupAPI) UpdateNodegroupVersion(_ context.Context, in *eks.UpdateNodegroupVersionInput, _ ...eksOption) (*eks.UpdateNodegroupVersionOutput, error) {
	return serve(f.aws, "UpdateNodegroupVersion", *in.ClientRequestToken, func() (*eks.UpdateNodegroupVersionOutput, error) {
		u := Update{
			Subject: subject(nil, in.NodegroupName),
			Type:    types.UpdateTypeVersionUpdate,
			Token:   *in.ClientRequestToken,
			Version: aws.ToString(in.Version),
			Release: aws.ToString(in.ReleaseVersion),
			Force:   in.Force,
		}
		if in.LaunchTemplate != nil {
			u.TemplateVersion = *in.LaunchTemplate.Version
		}
		return &eks.UpdateNodegroupVersionOutput{Update: f.aws.Start(u).described()}, nil
	})
}

func (f groupAPI) UpdateNodegroupConfig(_ context.Context, in *eks.UpdateNodegroupConfigInput, _ ...eksOption) (*eks.UpdateNodegroupConfigOutput, error) {
	return serve(f.aws, "UpdateNodegroupConfig", *in.ClientRequestToken, func() (*eks.UpdateNodegroupConfigOutput, error) {
		u := Update{Subject: subject(nil, in.NodegroupName), Type: types.UpdateTypeConfigUpdate, Token: *in.ClientRequestToken}
		switch config := in.UpdateConfig; {
		case config == nil:
		case config.MaxUnavailable != nil:
			u.Config = fmt.Sprintf("%d %s", *config.MaxUnavailable, config.UpdateStrategy)
		default:
			u.Config = fmt.Sprintf("%d%% %s", *config.MaxUnavailablePercentage, config.UpdateStrategy)
		}
		return &eks.UpdateNodegroupConfigOutput{Update: f.aws.Start(u).described()}, nil
	})
}

type accessAPI struct {
	noderole.EKS
	aws *AWS
}

func (f accessAPI) DescribeAccessEntry(_ context.Context, in *eks.DescribeAccessEntryInput, _ ...eksOption) (*eks.DescribeAccessEntryOutput, error) {
	return serve(f.aws, "DescribeAccessEntry", *in.PrincipalArn, func() (*eks.DescribeAccessEntryOutput, error) {
		entryType, found := f.aws.AccessEntries[*in.PrincipalArn]
		if !found {
			return nil, ErrNotFound
		}
		return &eks.DescribeAccessEntryOutput{AccessEntry: &types.AccessEntry{Type: &entryType}}, nil
	})
}

func (f accessAPI) DeleteAccessEntry(_ context.Context, in *eks.DeleteAccessEntryInput, _ ...eksOption) (*eks.DeleteAccessEntryOutput, error) {
	return serve(f.aws, "DeleteAccessEntry", *in.PrincipalArn, func() (*eks.DeleteAccessEntryOutput, error) {
		delete(f.aws.AccessEntries, *in.PrincipalArn)
		return &eks.DeleteAccessEntryOutput{}, nil
	})
}
