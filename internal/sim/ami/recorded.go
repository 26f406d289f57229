package ami

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// Known is what there is to say of an AMI. One without a name cannot be described.
type Known struct {
	Name    string        `yaml:"name,omitempty"`
	Amazon  bool          `yaml:"amazon,omitempty"`
	Private bool          `yaml:"private,omitempty"`
	Kubelet minor.Version `yaml:"kubelet,omitempty"`
}

// Published is the images of an AMI type for a minor, oldest first. There may be none.
type Published struct {
	Type    string        `yaml:"type"`
	Version minor.Version `yaml:"version"`
	Images  []Image       `yaml:"images"`
}

type line struct {
	amiType string
	version minor.Version
}

// Add makes an AMI known.
func (c *Catalog) Add(id string, image Known) { c.known[id] = image }

// Record puts images in the place of the invented ones.
func (c *Catalog) Record(p Published) {
	c.recorded[line{p.Type, p.Version}] = p.Images
	for _, image := range p.Images {
		known := c.known[image.ID]
		known.Kubelet = p.Version
		c.known[image.ID] = known
	}
}

// AssumeRelease adds one that is not known, just before the newest. It does nothing unless [Catalog.Assumed] is set.
func (c *Catalog) AssumeRelease(amiType string, v minor.Version, release string) {
	images := c.Releases(amiType, v)
	known := slices.ContainsFunc(images, func(i Image) bool { return i.Release == release })
	if c.Assumed == 0 || release == "" || len(images) == 0 || known {
		return
	}
	c.assumed["release "+release] = true
	c.Record(Published{amiType, v, slices.Insert(slices.Clone(images), len(images)-1, Image{inventID(amiType + release), release})})
}

// AssumeParameter invents the AMI in an SSM parameter that is not known, if [Catalog.Assumed] is set.
func (c *Catalog) AssumeParameter(name string) (id string, assumed bool) {
	if c.Assumed == 0 {
		return "", false
	}
	id = inventID(name)
	c.assumed["the AMI in SSM parameter "+name] = true
	c.Register(id, c.Assumed)
	return id, true
}

// Assumptions lists the images that were asked for, and are only assumed to exist.
func (c *Catalog) Assumptions() []string { return slices.Sorted(maps.Keys(c.assumed)) }

func inventID(seed string) string { return fmt.Sprintf("ami-0%.8x", sha256.Sum256([]byte(seed))) }
