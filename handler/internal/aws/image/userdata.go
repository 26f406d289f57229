package image

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// maxUserData bounds what EC2's 16 KB of user data may unpack to.
const maxUserData = 1 << 20

// UserData reads a launch template version's user data. It may contain secrets, and is never shown.
func (c Client) UserData(ctx context.Context, t cluster.Template) (string, error) {
	out, err := c.EC2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: &t.ID, Versions: []string{t.Version},
	})
	if err != nil {
		return "", fmt.Errorf("reading launch template %s: %w", t.ID, err)
	}
	if len(out.LaunchTemplateVersions) == 0 || out.LaunchTemplateVersions[0].LaunchTemplateData == nil {
		return "", fmt.Errorf("launch template %s has no version %s", t.ID, t.Version)
	}
	text, err := decodeUserData(aws.ToString(out.LaunchTemplateVersions[0].LaunchTemplateData.UserData))
	if err != nil {
		return "", fmt.Errorf("unpacking the user data of launch template %s: %w", t.ID, err)
	}
	return text, nil
}

// decodeUserData also unpacks gzip, as cloud-init and nodeadm do.
func decodeUserData(stored string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(stored)
	if err != nil {
		return "", err
	}
	if !bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return string(data), nil
	}
	packed, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return "", err
	}
	data, err = io.ReadAll(io.LimitReader(packed, maxUserData+1))
	if len(data) > maxUserData {
		return "", fmt.Errorf("it is over %d MiB", maxUserData>>20)
	}
	return string(data), err
}
