// Package ami is the catalogue of EKS-optimized machine images and their public SSM parameters.
package ami

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// The minors that images are published for.
const (
	Oldest minor.Version = 28
	Newest minor.Version = 37
)

// Image is one release of an AMI type for one minor.
type Image struct {
	ID      string
	Release string
}

// family is an AMI type. Its parameter path has %s in place of the minor.
type family struct {
	amiType, path string
	first, last   minor.Version
}

func families() []family {
	const linux, rocket = "/aws/service/eks/optimized-ami/%s/amazon-linux-", "/aws/service/bottlerocket/aws-k8s-%s"
	all := []family{
		{"AL2_x86_64", linux + "2/recommended", Oldest, 32},
		{"AL2_x86_64_GPU", linux + "2-gpu/recommended", Oldest, 32},
		{"AL2_ARM_64", linux + "2-arm64/recommended", Oldest, 32},
		{"AL2023_x86_64_NEURON", linux + "2023/x86_64/neuron/recommended", Oldest, Newest},
	}
	for arch, inType := range map[string]string{"x86_64": "x86_64", "arm64": "ARM_64"} {
		for _, flavor := range []string{"standard", "nvidia"} {
			all = append(all, family{"AL2023_" + inType + "_" + strings.ToUpper(flavor), linux + "2023/" + arch + "/" + flavor + "/recommended", Oldest, Newest})
		}
		for _, flavor := range []string{"", "-nvidia", "-fips", "-nvidia-fips"} {
			suffix := strings.ToUpper(strings.ReplaceAll(flavor, "-", "_"))
			all = append(all, family{"BOTTLEROCKET_" + inType + suffix, rocket + flavor + "/" + arch + "/latest", Oldest, Newest})
		}
	}
	for year, first := range map[string]minor.Version{"2019": Oldest, "2022": Oldest, "2025": 35} {
		for _, edition := range []string{"Core", "Full"} {
			path := "/aws/service/ami-windows-latest/Windows_Server-" + year + "-English-" + edition + "-EKS_Optimized-%s"
			all = append(all, family{"WINDOWS_" + strings.ToUpper(edition) + "_" + year + "_x86_64", path, first, Newest})
		}
	}
	return all
}

func buildDate(n int) time.Time { return time.Date(2026, time.January, 13+7*n, 0, 0, 0, 0, time.UTC) }

// image invents the n-th release, in the format that the family's real ones have.
func (f family) image(v minor.Version, n int) Image {
	built := buildDate(n)
	release := fmt.Sprintf("%s.%d-%s", v, 9+n, built.Format("20060102"))
	switch {
	case strings.HasPrefix(f.amiType, "BOTTLEROCKET"):
		release = fmt.Sprintf("1.%d.0-%.4x", 52+n, sha256.Sum256([]byte(built.String())))
	case strings.HasPrefix(f.amiType, "WINDOWS"):
		release = fmt.Sprintf("%s-%s", v, built.Format("2006.01.02"))
	}
	return Image{fmt.Sprintf("ami-0%.8x", sha256.Sum256([]byte(f.amiType+v.String()+release))), release}
}

// Catalog holds two releases of each AMI type and minor, and those published since.
type Catalog struct {
	families  []family
	published map[minor.Version]int
	custom    map[string]minor.Version
	known     map[string]described
	// BrokenFor is a minor whose images never join a cluster.
	BrokenFor minor.Version
	// PrivateFor is a minor whose images Amazon has made private.
	PrivateFor minor.Version
}

// NewCatalog returns the catalogue as it is when a simulation starts.
func NewCatalog() *Catalog {
	return &Catalog{families: families(), published: map[minor.Version]int{}, custom: map[string]minor.Version{}, known: map[string]described{}}
}

// Publish releases a newer image of every type for a minor.
func (c *Catalog) Publish(v minor.Version) { c.published[v]++ }

// Register says which kubelet a custom image holds.
func (c *Catalog) Register(id string, kubelet minor.Version) { c.custom[id] = kubelet }

// Releases lists the images of a type for a minor, oldest first. It is empty when there are none.
func (c *Catalog) Releases(amiType string, v minor.Version) []Image {
	i := slices.IndexFunc(c.families, func(f family) bool { return f.amiType == amiType && f.first <= v && v <= f.last })
	if i < 0 {
		return nil
	}
	images := make([]Image, 2+c.published[v])
	for n := range images {
		images[n] = c.describe(c.families[i], v, n)
	}
	return images
}

type described struct {
	name    string
	kubelet minor.Version
}

// describe makes an image known. Nobody can have its ID before that.
func (c *Catalog) describe(f family, v minor.Version, n int) Image {
	image := f.image(v, n)
	parts := strings.Split(fmt.Sprintf(f.path, v), "/")
	name := parts[len(parts)-1] + buildDate(n).Format("-2006.01.02")
	date := buildDate(n).Format("20060102")
	switch {
	case strings.HasPrefix(f.amiType, "BOTTLEROCKET"):
		name = fmt.Sprintf("bottlerocket-%s-%s-v%s", parts[4], strings.Replace(parts[5], "arm64", "aarch64", 1), image.Release)
	case strings.HasPrefix(f.amiType, "AL2023"):
		name = fmt.Sprintf("amazon-eks-node-al2023-%s-%s-%s-v%s", parts[7], parts[8], v, date)
	case strings.HasPrefix(f.amiType, "AL2"):
		name = fmt.Sprintf("amazon-eks%s-node-%s-v%s", strings.TrimPrefix(parts[6], "amazon-linux-2"), v, date)
	}
	c.known[image.ID] = described{name, v}
	return image
}

// Kubelet is the minor that an image was built for, or zero when that is not known.
func (c *Catalog) Kubelet(id string) minor.Version { return cmp.Or(c.custom[id], c.known[id].kubelet) }

// Name is an image's name, or empty if there is no such image, and whether Amazon publishes it.
func (c *Catalog) Name(id string) (name string, amazons bool) {
	if c.custom[id] != 0 {
		return "golden-" + id, false
	}
	return c.known[id].name, c.known[id].name != ""
}

// Broken reports whether instances of an image never join a cluster.
func (c *Catalog) Broken(id string) bool { return c.Kubelet(id) == c.BrokenFor }

// Private reports whether an image of Amazon's can no longer be described or launched.
func (c *Catalog) Private(id string) bool {
	return c.PrivateFor != 0 && c.known[id].kubelet == c.PrivateFor
}

// Parameter returns the value of a public SSM parameter.
func (c *Catalog) Parameter(name string) (string, bool) {
	for _, f := range c.families {
		for v := f.first; v <= f.last; v++ {
			image, found := c.inFolder(f, v, path.Dir(name))
			if !found {
				continue
			}
			switch leaf := path.Base(name); {
			case leaf == "image_id":
				return image.ID, true
			case leaf == "release_version" && strings.HasPrefix(f.amiType, "AL2"),
				leaf == "image_version" && strings.HasPrefix(f.amiType, "BOTTLEROCKET"):
				return image.Release, true
			}
		}
	}
	return "", false
}

// inFolder finds the image that a folder of parameters describes. Beside that of the newest, each
// Amazon Linux release has one with its AMI's name, and each of Bottlerocket one with its version.
func (c *Catalog) inFolder(f family, v minor.Version, folder string) (Image, bool) {
	newest := fmt.Sprintf(f.path, v)
	if folder == newest {
		return c.describe(f, v, 1+c.published[v]), true
	}
	if path.Dir(folder) != path.Dir(newest) || strings.HasPrefix(f.amiType, "WINDOWS") {
		return Image{}, false
	}
	for _, image := range c.Releases(f.amiType, v) {
		own := c.known[image.ID].name
		if strings.HasPrefix(f.amiType, "BOTTLEROCKET") {
			own, _, _ = strings.Cut(image.Release, "-")
		}
		if path.Base(folder) == own {
			return image, true
		}
	}
	return Image{}, false
}
