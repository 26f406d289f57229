package image

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// DryRun is a launch template version, with what its group adds to it at a launch.
type DryRun struct {
	Template cluster.Template
	// ImageID and InstanceType replace the template's own, if they are set.
	ImageID, InstanceType string
	// FallbackType is the instance type if nothing else gives one.
	FallbackType string
	// Subnet is used unless the template has network interfaces that name theirs.
	Subnet string
}

// Type is the instance type that is launched, or empty if that is left to EC2.
func (r DryRun) Type(version cluster.TemplateVersion) string {
	return cmp.Or(r.InstanceType, version.InstanceType, r.FallbackType)
}

// DryRun asks EC2 whether the caller may launch from a template version, and launches nothing.
// The version is run.Template as it was read. The error is nil if EC2 would allow the launch.
func (c Client) DryRun(ctx context.Context, version cluster.TemplateVersion, run DryRun) error {
	in := &ec2.RunInstancesInput{
		DryRun: aws.Bool(true), MinCount: aws.Int32(1), MaxCount: aws.Int32(1),
		LaunchTemplate: &types.LaunchTemplateSpecification{LaunchTemplateId: &version.ID, Version: &version.Version},
		ImageId:        cloud.Optional(run.ImageID),
	}
	if instanceType := run.Type(version); instanceType != version.InstanceType {
		in.InstanceType = types.InstanceType(instanceType)
	}
	// EC2 refuses a subnet beside network interfaces, so then it goes into each of them.
	for _, n := range version.Interfaces {
		spec := types.InstanceNetworkInterfaceSpecification{
			DeviceIndex: n.DeviceIndex, NetworkCardIndex: n.NetworkCardIndex, InterfaceType: n.InterfaceType, Groups: n.Groups,
			AssociatePublicIpAddress: n.AssociatePublicIpAddress, NetworkInterfaceId: n.NetworkInterfaceId,
		}
		if n.NetworkInterfaceId == nil {
			spec.SubnetId = cmp.Or(n.SubnetId, cloud.Optional(run.Subnet))
		}
		in.NetworkInterfaces = append(in.NetworkInterfaces, spec)
	}
	if len(in.NetworkInterfaces) == 0 {
		in.SubnetId = cloud.Optional(run.Subnet)
	}
	_, err := c.EC2.RunInstances(ctx, in, waitOutThrottling)
	if err == nil || cloud.HasCode(err, "DryRunOperation") {
		return nil
	}
	return fmt.Errorf("dry run of version %s of launch template %s: %w", version.Version, version.ID, err)
}

// waitOutThrottling waits longer than other calls do, since EC2 allows few RunInstances calls in a second.
func waitOutThrottling(o *ec2.Options) {
	o.Retryer = retry.NewStandard(func(standard *retry.StandardOptions) {
		standard.Backoff = retry.BackoffDelayerFunc(func(_ int, err error) (time.Duration, error) {
			if cloud.HasCode(err, "RequestLimitExceeded") {
				return 400 * time.Millisecond, nil
			}
			return 25 * time.Millisecond, nil
		})
	})
}
