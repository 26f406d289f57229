package capture

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/ami"
)

// namedImages lists the AMIs and aliases that instances run, that groups can launch, or that the stack names.
func (c *Capture) namedImages() (names []string) {
	for _, i := range c.Instances() {
		names = append(names, i.Image)
	}
	for _, t := range c.LaunchTemplates {
		for _, v := range t.Versions {
			names = append(names, v.Image)
		}
	}
	for _, g := range c.ScalingGroups {
		names = append(names, g.OverrideImage)
		if g.Configuration != nil {
			names = append(names, g.Configuration.Image)
		}
	}
	if c.Stack != nil {
		names = append(names, c.Stack.Images()...)
	}
	return sortedSet(names)
}

// readAliases keeps a parameter's value only if it is an AMI's ID. A wrong name may lead to a secret.
func (r *reader) readAliases(ctx context.Context) error {
	r.capture.Aliases = map[string]string{}
	for _, image := range r.capture.namedImages() {
		name, isAlias := strings.CutPrefix(image, ami.AliasPrefix)
		if !isAlias {
			continue
		}
		value, err := r.parameter(ctx, name)
		if err != nil {
			return err
		}
		if ami.IsID(value) {
			r.capture.Aliases[name] = value
		}
	}
	return nil
}

// parameter is empty if there is none of that name.
func (r *reader) parameter(ctx context.Context, name string) (string, error) {
	out, err := r.ssm.GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	switch {
	case hasCode(err, "ParameterNotFound"), hasCode(err, "ParameterVersionNotFound"):
		return "", nil
	case err != nil || out.Parameter == nil:
		return "", err
	}
	return aws.ToString(out.Parameter.Value), nil
}

func (r *reader) readImages(ctx context.Context) error {
	return r.describeImages(ctx, slices.AppendSeq(r.capture.namedImages(), maps.Values(r.capture.Aliases)))
}

func (r *reader) describeImages(ctx context.Context, ids []string) error {
	wanted := slices.DeleteFunc(ids, func(id string) bool { return strings.HasPrefix(id, ami.AliasPrefix) || r.capture.Image(id).ID != "" })
	err := eachFilter("image-id", wanted, func(filters []types.Filter) error {
		pages := ec2.NewDescribeImagesPaginator(r.ec2, &ec2.DescribeImagesInput{Filters: filters, IncludeDeprecated: aws.Bool(true)})
		return eachPage(ctx, pages, func(page *ec2.DescribeImagesOutput) {
			for _, i := range page.Images {
				r.capture.Images = append(r.capture.Images, newImage(i.ImageId, i.Name, i.ImageOwnerAlias))
			}
		})
	})
	slices.SortFunc(r.capture.Images, func(a, b Image) int { return strings.Compare(a.ID, b.ID) })
	return err
}

// readPrivateImages asks through an instance that runs it, since Amazon makes its old AMIs private.
func (r *reader) readPrivateImages(ctx context.Context) error {
	instanceOf := map[string]string{}
	for _, i := range r.capture.Instances() {
		if i.Image != "" && r.capture.Image(i.Image).ID == "" {
			instanceOf[i.Image] = i.ID
		}
	}
	return eachFilter("instance-id", slices.Collect(maps.Values(instanceOf)), func(filters []types.Filter) error {
		pages := ec2.NewDescribeInstanceImageMetadataPaginator(r.ec2, &ec2.DescribeInstanceImageMetadataInput{Filters: filters})
		return eachPage(ctx, pages, func(page *ec2.DescribeInstanceImageMetadataOutput) {
			for _, instance := range page.InstanceImageMetadata {
				if i := instance.ImageMetadata; i != nil && i.Name != nil {
					image := newImage(i.ImageId, i.Name, i.ImageOwnerAlias)
					image.Private = true
					r.capture.Images = append(r.capture.Images, image)
				}
			}
		})
	})
}

// addMissingImages keeps a copy from assuming that they exist.
func (c *Capture) addMissingImages() {
	for _, id := range c.namedImages() {
		if ami.IsID(id) && c.Image(id).ID == "" {
			c.Images = append(c.Images, Image{ID: id})
		}
	}
}

func newImage(id, name, ownerAlias *string) Image {
	return Image{ID: aws.ToString(id), Name: aws.ToString(name), Amazon: aws.ToString(ownerAlias) == "amazon"}
}

func (c *Capture) amiTypes() (amiTypes []string) {
	for _, g := range c.Nodegroups {
		amiTypes = append(amiTypes, g.AMIType)
	}
	for _, image := range c.Images {
		if image.Amazon {
			amiTypes = append(amiTypes, ami.TypeOf(image.Name))
		}
	}
	return sortedSet(amiTypes)
}

func (r *reader) readReleases(ctx context.Context) error {
	var (
		releases []Release
		ids      []string
	)
	for _, amiType := range r.capture.amiTypes() {
		for _, v := range r.capture.Versions {
			parameters, known := ami.ParametersOf(amiType, v.Version)
			if !known || v.Version < r.capture.Cluster.Version {
				continue
			}
			release, err := r.readRelease(ctx, parameters)
			if err != nil {
				return err
			}
			release.AMIType = amiType
			release.Version = v.Version
			releases = append(releases, release)
			ids = append(ids, release.Image)
		}
	}
	r.capture.Releases = releases
	return r.describeImages(ctx, ids)
}

func (r *reader) readRelease(ctx context.Context, parameters ami.Parameters) (release Release, err error) {
	release.Image, err = r.parameter(ctx, parameters.Image)
	if release.Image != "" && parameters.Release != "" {
		release.Release, err = r.parameter(ctx, parameters.Release)
	}
	return release, err
}
