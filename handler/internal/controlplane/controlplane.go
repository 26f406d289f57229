// Package controlplane reads a cluster's control plane and moves it one minor.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/update"
)

// API is the part of EKS that this package calls.
type API interface {
	eks.DescribeClusterAPIClient
	eks.DescribeClusterVersionsAPIClient
	UpdateClusterVersion(context.Context, *eks.UpdateClusterVersionInput, ...func(*eks.Options)) (*eks.UpdateClusterVersionOutput, error)
}

// Client acts on one cluster's control plane.
type Client struct {
	EKS     API
	EC2     ec2.DescribeSubnetsAPIClient
	Updates update.Client
	Cluster string
}

// Cluster is a control plane as EKS describes it.
type Cluster struct {
	Name      string
	Version   minor.Version
	Status    types.ClusterStatus
	CreatedAt time.Time
	SubnetIDs []string
}

// Busy reports whether EKS is visibly at work on the cluster.
func (c Cluster) Busy() bool { return c.Status != types.ClusterStatusActive }

// Doomed reports whether the cluster will never be ACTIVE again.
func (c Cluster) Doomed() bool {
	return c.Status == types.ClusterStatusDeleting || c.Status == types.ClusterStatusFailed
}

// Describe reads the cluster.
func (c Client) Describe(ctx context.Context) (Cluster, error) {
	out, err := c.EKS.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &c.Cluster})
	if err == nil && out.Cluster == nil {
		err = errors.New("EKS returned no cluster")
	}
	if err != nil {
		return Cluster{}, fmt.Errorf("reading cluster %s: %w", c.Cluster, err)
	}
	cluster := Cluster{Name: c.Cluster, Status: out.Cluster.Status, CreatedAt: aws.ToTime(out.Cluster.CreatedAt).UTC()}
	if cluster.Version, err = minor.Parse(aws.ToString(out.Cluster.Version)); err != nil {
		return Cluster{}, fmt.Errorf("reading the version of cluster %s: %w", c.Cluster, err)
	}
	if vpc := out.Cluster.ResourcesVpcConfig; vpc != nil {
		cluster.SubnetIDs = vpc.SubnetIds
	}
	return cluster, nil
}

// Offered lists the versions that EKS supports, lowest first.
func (c Client) Offered(ctx context.Context) ([]minor.Version, error) {
	all, err := cloud.Collect(ctx, eks.NewDescribeClusterVersionsPaginator(c.EKS, &eks.DescribeClusterVersionsInput{}),
		func(page *eks.DescribeClusterVersionsOutput) []types.ClusterVersionInformation {
			return page.ClusterVersions
		})
	if err != nil {
		return nil, fmt.Errorf("listing the versions that EKS offers: %w", err)
	}
	var offered []minor.Version
	for _, info := range all {
		if v, err := minor.Parse(aws.ToString(info.ClusterVersion)); err == nil && info.VersionStatus != types.VersionStatusUnsupported {
			offered = append(offered, v)
		}
	}
	slices.Sort(offered)
	return slices.Compact(offered), nil
}

// FreeAddresses counts the unused addresses in each of the subnets that still exist.
func (c Client) FreeAddresses(ctx context.Context, subnetIDs []string) (map[string]int, error) {
	free := map[string]int{}
	if len(subnetIDs) == 0 {
		return free, nil
	}
	// A filter, unlike a list of IDs, does not fail on a subnet that was deleted.
	subnets, err := cloud.Collect(ctx, ec2.NewDescribeSubnetsPaginator(c.EC2, &ec2.DescribeSubnetsInput{
		Filters: []ec2types.Filter{{Name: aws.String("subnet-id"), Values: subnetIDs}},
	}), func(page *ec2.DescribeSubnetsOutput) []ec2types.Subnet { return page.Subnets })
	if err != nil {
		return nil, fmt.Errorf("reading the subnets of cluster %s: %w", c.Cluster, err)
	}
	for _, subnet := range subnets {
		free[aws.ToString(subnet.SubnetId)] = int(aws.ToInt32(subnet.AvailableIpAddressCount))
	}
	return free, nil
}

// Hop starts the update to the next minor and returns its ID. If someone else's update
// leads there already, that one is adopted: the reported version can trail it, and EKS
// then refuses the hop as it refuses any version that already runs.
func (c Client) Hop(ctx context.Context, to minor.Version, ignoreInsights bool, token string) (string, error) {
	out, err := c.EKS.UpdateClusterVersion(ctx, &eks.UpdateClusterVersionInput{
		Name: &c.Cluster, Version: aws.String(to.String()), Force: ignoreInsights, ClientRequestToken: &token,
	})
	if err == nil {
		return update.ID(out.Update)
	}
	if !cloud.Refused(err) {
		return "", err
	}
	history, historyErr := c.Updates.History(ctx, update.Subject{})
	if historyErr != nil {
		return "", historyErr
	}
	last := slices.IndexFunc(history, func(u update.Update) bool { return u.Failure == "" && u.ChangesVersion() })
	if last >= 0 && history[last].Version == to.String() {
		return history[last].ID, nil
	}
	return "", err
}

// BlockedByInsights reports whether Hop's error is the one that EKS gives for failing insights.
func BlockedByInsights(err error) bool { return cloud.HasCode(err, "InvalidStateException") }
