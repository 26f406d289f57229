package image

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// volumes is the block devices that a copy of a version must repeat, since EC2 copies all but their
// snapshots. It is nil if they have none. The old AMI's own snapshots do not go with the new one.
func (c Client) volumes(ctx context.Context, from cluster.Template, imageID string) (volumes []types.LaunchTemplateBlockDeviceMappingRequest, _ error) {
	source, err := c.TemplateVersion(ctx, from)
	if err != nil || !slices.ContainsFunc(source.Volumes, hasSnapshot) {
		return nil, err
	}
	// The reply's type and the request's have the same fields, and more are added over time.
	text, err := json.Marshal(source.Volumes)
	if err == nil {
		err = json.Unmarshal(text, &volumes)
	}
	ids := []string{source.ImageID, imageID}
	for i := 0; i < len(ids) && err == nil; i++ {
		ids[i], err = c.ID(ctx, ids[i])
	}
	if err != nil {
		return nil, err
	}
	images, err := c.describe(ctx, ids)
	for _, v := range volumes {
		if v.Ebs != nil && slices.ContainsFunc(images, func(i types.Image) bool { return suppliesSnapshot(i, v) }) {
			v.Ebs.SnapshotId = nil
		}
	}
	return volumes, err
}

func hasSnapshot(m types.LaunchTemplateBlockDeviceMapping) bool {
	return m.Ebs != nil && m.Ebs.SnapshotId != nil
}

// suppliesSnapshot reports whether a volume is the AMI's root device, or uses one of the AMI's snapshots.
func suppliesSnapshot(i types.Image, v types.LaunchTemplateBlockDeviceMappingRequest) bool {
	if aws.ToString(i.RootDeviceName) == aws.ToString(v.DeviceName) {
		return true
	}
	return slices.ContainsFunc(i.BlockDeviceMappings, func(m types.BlockDeviceMapping) bool {
		return m.Ebs != nil && aws.ToString(m.Ebs.SnapshotId) == aws.ToString(v.Ebs.SnapshotId)
	})
}
