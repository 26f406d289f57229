package ami

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// AliasPrefix makes the name of an SSM parameter stand for the AMI that it holds.
const AliasPrefix = "resolve:ssm:"

const imageLeaf = "image_id"

var imageID = regexp.MustCompile(`^ami-[0-9a-f]{8,17}$`)

// IsID reports whether a text is the ID of an AMI.
func IsID(text string) bool { return imageID.MatchString(text) }

// Parameters are the public ones that tell an AMI type's newest image. Release is empty for Windows, which has none.
type Parameters struct{ Image, Release string }

// ParametersOf reports false for an AMI type that it does not know.
func ParametersOf(amiType string, v minor.Version) (Parameters, bool) {
	for _, f := range families() {
		if f.amiType != amiType {
			continue
		}
		folder := fmt.Sprintf(f.path, v)
		parameters := Parameters{Image: path.Join(folder, imageLeaf)}
		if leaf := f.releaseLeaf(); leaf != "" {
			parameters.Release = path.Join(folder, leaf)
		}
		return parameters, true
	}
	return Parameters{}, false
}

func (f family) releaseLeaf() string {
	switch {
	case strings.HasPrefix(f.amiType, "AL2"):
		return "release_version"
	case strings.HasPrefix(f.amiType, "BOTTLEROCKET"):
		return "image_version"
	}
	return ""
}

// Parameter returns the value of a public SSM parameter.
func (c *Catalog) Parameter(name string) (string, bool) {
	v := minor.Find(name)
	for _, f := range c.families {
		image, found := c.inFolder(f, v, path.Dir(name))
		switch leaf := path.Base(name); {
		case !found:
		case leaf == imageLeaf:
			return image.ID, true
		case leaf == f.releaseLeaf():
			return image.Release, image.Release != ""
		}
	}
	return "", false
}

// inFolder finds the image that a folder of parameters describes. Beside that of the newest, each
// Amazon Linux release has one with its AMI's name, and each of Bottlerocket one with its version.
func (c *Catalog) inFolder(f family, v minor.Version, folder string) (Image, bool) {
	ofNewest := fmt.Sprintf(f.path, v)
	ofOneRelease := path.Dir(folder) == path.Dir(ofNewest) && f.releaseLeaf() != ""
	if folder != ofNewest && !ofOneRelease {
		return Image{}, false
	}
	images := c.Releases(f.amiType, v)
	if len(images) == 0 {
		return Image{}, false
	}
	newest := images[len(images)-1]
	if folder == ofNewest {
		return newest, true
	}
	for _, image := range images {
		own := c.known[image.ID].Name
		if strings.HasPrefix(f.amiType, "BOTTLEROCKET") {
			own, _, _ = strings.Cut(image.Release, "-")
		}
		if path.Base(folder) == own {
			return image, true
		}
	}
	return Image{ID: newest.ID}, c.Assumed != 0
}
