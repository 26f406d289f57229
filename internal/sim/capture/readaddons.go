package capture

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

func (r *reader) readAddons(ctx context.Context) error {
	var names []string
	pages := eks.NewListAddonsPaginator(r.eks, &eks.ListAddonsInput{ClusterName: &r.options.Cluster})
	if err := eachPage(ctx, pages, func(page *eks.ListAddonsOutput) { names = append(names, page.Addons...) }); err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		if err := r.readAddon(ctx, name); err != nil {
			return fmt.Errorf("add-on %s: %w", name, err)
		}
	}
	r.capture.Catalog = map[string][]AddonVersion{}
	// A cluster may run these three as plain workloads, which are then judged by the catalog too.
	for _, name := range sortedSet(append(names, "coredns", "kube-proxy", "vpc-cni")) {
		if err := r.readCatalog(ctx, name); err != nil {
			return fmt.Errorf("the versions of %s: %w", name, err)
		}
	}
	return nil
}

func (r *reader) readAddon(ctx context.Context, name string) error {
	out, err := r.eks.DescribeAddon(ctx, &eks.DescribeAddonInput{ClusterName: &r.options.Cluster, AddonName: &name})
	if err != nil {
		return ignoreDeleted(err)
	}
	described := out.Addon
	if described == nil || described.Status == types.AddonStatusDeleting {
		return nil
	}
	a := Addon{
		Name:       name,
		Version:    aws.ToString(described.AddonVersion),
		Role:       lastSegment(described.ServiceAccountRoleArn),
		Configured: aws.ToString(described.ConfigurationValues) != "",
	}
	issues := cmp.Or(described.Health, &types.AddonHealth{}).Issues
	switch {
	case described.Status == types.AddonStatusDegraded && len(issues) > 0:
		a.Issue = string(issues[0].Code)
	case described.Status != types.AddonStatusActive:
		r.inFlux("add-on "+name, string(described.Status))
	}
	r.capture.Addons = append(r.capture.Addons, a)
	return nil
}

func (r *reader) readCatalog(ctx context.Context, name string) error {
	var versions []AddonVersion
	pages := eks.NewDescribeAddonVersionsPaginator(r.eks, &eks.DescribeAddonVersionsInput{AddonName: &name})
	err := eachPage(ctx, pages, func(page *eks.DescribeAddonVersionsOutput) {
		for _, info := range page.Addons {
			for _, offered := range info.AddonVersions {
				if v := newAddonVersion(offered, r.capture.Cluster.oldestRelevant()); len(v.RunsOn) > 0 {
					versions = append(versions, v)
				}
			}
		}
	})
	slices.SortFunc(versions, func(a, b AddonVersion) int { return strings.Compare(a.Version, b.Version) })
	r.capture.Catalog[name] = versions
	return err
}

func newAddonVersion(from types.AddonVersionInfo, oldest minor.Version) AddonVersion {
	version := AddonVersion{Version: aws.ToString(from.AddonVersion)}
	for _, compatibility := range from.Compatibilities {
		v := minor.Find(aws.ToString(compatibility.ClusterVersion))
		if v < oldest {
			continue
		}
		version.RunsOn = append(version.RunsOn, v)
		if compatibility.DefaultVersion {
			version.DefaultFor = append(version.DefaultFor, v)
		}
	}
	version.RunsOn = sortedSet(version.RunsOn)
	version.DefaultFor = sortedSet(version.DefaultFor)
	return version
}

// ignoreDeleted passes over an object that went between being listed and being described.
func ignoreDeleted(err error) error {
	if hasCode(err, "ResourceNotFoundException") {
		return nil
	}
	return err
}

// lastSegment is the name at the end of an ARN, without the account.
func lastSegment(arn *string) string {
	text := aws.ToString(arn)
	return text[strings.LastIndex(text, "/")+1:]
}

func sortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
