package controlplane

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
)

// Subnet is a subnet's zone and its number of free IP addresses.
type Subnet struct {
	Zone          string
	FreeAddresses int
}

// Subnets reads, by ID, those of the subnets that still exist.
func (c Client) Subnets(ctx context.Context, ids []string) (map[string]Subnet, error) {
	subnets := map[string]Subnet{}
	if len(ids) == 0 {
		return subnets, nil
	}
	// A filter, unlike a list of IDs, does not fail on a subnet that was deleted.
	described, err := cloud.Collect(ctx, ec2.NewDescribeSubnetsPaginator(c.EC2, &ec2.DescribeSubnetsInput{
		Filters: []types.Filter{{Name: aws.String("subnet-id"), Values: ids}},
	}), func(page *ec2.DescribeSubnetsOutput) []types.Subnet { return page.Subnets })
	if err != nil {
		return nil, fmt.Errorf("reading the subnets of cluster %s: %w", c.Cluster, err)
	}
	for _, subnet := range described {
		subnets[aws.ToString(subnet.SubnetId)] = Subnet{
			Zone:          aws.ToString(subnet.AvailabilityZone),
			FreeAddresses: int(aws.ToInt32(subnet.AvailableIpAddressCount)),
		}
	}
	return subnets, nil
}
