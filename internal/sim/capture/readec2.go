package capture

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// newestVersions is how many versions of a launch template are kept besides those in use. A change may name one of them.
const newestVersions = 20

// eachFilter calls read with filters that hold all values between them.
func eachFilter(name string, values []string, read func([]types.Filter) error) error {
	const maxValues = 200
	values = slices.DeleteFunc(sortedSet(values), func(value string) bool { return value == "" })
	for chunk := range slices.Chunk(values, maxValues) {
		if err := read([]types.Filter{{Name: &name, Values: chunk}}); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readInstances(ctx context.Context) error {
	byID := map[string]*Instance{}
	for _, i := range r.capture.Instances() {
		byID[i.ID] = i
	}
	return eachFilter("instance-id", slices.Collect(maps.Keys(byID)), func(filters []types.Filter) error {
		pages := ec2.NewDescribeInstancesPaginator(r.ec2, &ec2.DescribeInstancesInput{Filters: filters})
		return eachPage(ctx, pages, func(page *ec2.DescribeInstancesOutput) {
			for _, reservation := range page.Reservations {
				for _, described := range reservation.Instances {
					if i := byID[aws.ToString(described.InstanceId)]; i != nil {
						i.Image = aws.ToString(described.ImageId)
						i.Hostname = aws.ToString(described.PrivateDnsName)
					}
				}
			}
		})
	})
}

func (r *reader) readLaunchTemplates(ctx context.Context) error {
	inUse := map[string][]string{}
	use := func(ref TemplateRef) { inUse[ref.ID] = append(inUse[ref.ID], ref.Version) }
	for _, g := range r.capture.Nodegroups {
		use(g.Template)
	}
	for _, g := range r.capture.ScalingGroups {
		for _, ref := range g.Templates {
			use(ref)
		}
		for _, i := range g.Instances {
			if inUse[i.Template.ID] != nil {
				use(i.Template)
			}
		}
	}
	delete(inUse, "")
	for _, id := range slices.Sorted(maps.Keys(inUse)) {
		t, err := r.readLaunchTemplate(ctx, id, inUse[id])
		if err != nil {
			return fmt.Errorf("launch template %s: %w", id, err)
		}
		r.capture.LaunchTemplates = append(r.capture.LaunchTemplates, t)
	}
	return nil
}

func (r *reader) readLaunchTemplate(ctx context.Context, id string, inUse []string) (LaunchTemplate, error) {
	t := LaunchTemplate{ID: id}
	var all []TemplateVersion
	pages := ec2.NewDescribeLaunchTemplateVersionsPaginator(r.ec2, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &id})
	err := eachPage(ctx, pages, func(page *ec2.DescribeLaunchTemplateVersionsOutput) {
		for _, described := range page.LaunchTemplateVersions {
			v := newTemplateVersion(described)
			all = append(all, v)
			if aws.ToBool(described.DefaultVersion) {
				t.Name = aws.ToString(described.LaunchTemplateName)
				t.Default = v.Number
			}
		}
	})
	slices.SortFunc(all, func(a, b TemplateVersion) int { return cmp.Compare(a.Number, b.Number) })
	for i, v := range all {
		if i >= len(all)-newestVersions || v.Number == t.Default || slices.Contains(inUse, strconv.Itoa(v.Number)) {
			t.Versions = append(t.Versions, v)
		}
	}
	return t, err
}

func newTemplateVersion(from types.LaunchTemplateVersion) TemplateVersion {
	data := cmp.Or(from.LaunchTemplateData, &types.ResponseLaunchTemplateData{})
	profile := cmp.Or(data.IamInstanceProfile, &types.LaunchTemplateIamInstanceProfileSpecification{})
	return TemplateVersion{
		Number:       int(aws.ToInt64(from.VersionNumber)),
		Image:        aws.ToString(data.ImageId),
		InstanceType: string(data.InstanceType),
		Profile:      lastSegment(cmp.Or(profile.Name, profile.Arn)),
		HasUserData:  aws.ToString(data.UserData) != "",
	}
}

func (r *reader) readSubnets(ctx context.Context) error {
	ids := slices.Clone(r.capture.Cluster.Subnets)
	for _, g := range r.capture.Nodegroups {
		ids = append(ids, g.Subnets...)
	}
	for _, g := range r.capture.ScalingGroups {
		ids = append(ids, g.Subnets...)
	}
	err := eachFilter("subnet-id", ids, func(filters []types.Filter) error {
		pages := ec2.NewDescribeSubnetsPaginator(r.ec2, &ec2.DescribeSubnetsInput{Filters: filters})
		return eachPage(ctx, pages, func(page *ec2.DescribeSubnetsOutput) {
			for _, s := range page.Subnets {
				r.capture.Subnets = append(r.capture.Subnets, Subnet{
					ID: aws.ToString(s.SubnetId), Zone: aws.ToString(s.AvailabilityZone), FreeAddresses: int(aws.ToInt32(s.AvailableIpAddressCount)),
				})
			}
		})
	})
	slices.SortFunc(r.capture.Subnets, func(a, b Subnet) int { return strings.Compare(a.ID, b.ID) })
	return err
}
