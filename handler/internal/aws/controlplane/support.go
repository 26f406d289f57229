package controlplane

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

const downgradeWindow = 7 * 24 * time.Hour

// Offer is a version that EKS supports.
type Offer struct {
	Version minor.Version
	// Extended means that its standard support has ended.
	Extended                 bool
	StandardEnd, ExtendedEnd time.Time
}

// Offered lists the versions that EKS supports, lowest first.
func (c Client) Offered(ctx context.Context) ([]Offer, error) {
	all, err := cloud.Collect(ctx, eks.NewDescribeClusterVersionsPaginator(c.EKS, &eks.DescribeClusterVersionsInput{}),
		func(page *eks.DescribeClusterVersionsOutput) []types.ClusterVersionInformation {
			return page.ClusterVersions
		})
	if err != nil {
		return nil, fmt.Errorf("listing the versions that EKS offers: %w", err)
	}
	var offered []Offer
	for _, info := range all {
		v, err := minor.Parse(aws.ToString(info.ClusterVersion))
		if err != nil || info.VersionStatus == types.VersionStatusUnsupported {
			continue
		}
		offered = append(offered, Offer{
			Version:     v,
			Extended:    info.VersionStatus == types.VersionStatusExtendedSupport,
			StandardEnd: aws.ToTime(info.EndOfStandardSupportDate),
			ExtendedEnd: aws.ToTime(info.EndOfExtendedSupportDate),
		})
	}
	slices.SortFunc(offered, func(a, b Offer) int { return int(a.Version - b.Version) })
	return slices.CompactFunc(offered, func(a, b Offer) bool { return a.Version == b.Version }), nil
}

// DowngradeUntil is when EKS stops accepting the minor below live, or zero if no upgrade led to live.
// EKS does not say when an update ended, so this counts from its start and may be a little early.
func (c Client) DowngradeUntil(ctx context.Context, live minor.Version) (time.Time, error) {
	last, err := c.lastVersionChange(ctx)
	upgradedToLive := last.Type == types.UpdateTypeVersionUpdate && last.Version == live.String() && !last.Running
	if err != nil || !upgradedToLive {
		return time.Time{}, err
	}
	return last.Created.Add(downgradeWindow).UTC(), nil
}

// lastVersionChange is the newest one that has not failed. It is zero if there is none.
func (c Client) lastVersionChange(ctx context.Context) (update.Update, error) {
	history, err := c.Updates.History(ctx, update.Subject{})
	if i := slices.IndexFunc(history, func(u update.Update) bool { return u.Failure == "" && u.ChangesVersion() }); i >= 0 {
		return history[i], err
	}
	return update.Update{}, err
}
