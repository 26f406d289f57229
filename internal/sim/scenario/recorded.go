package scenario

import (
	"cmp"
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/ami"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/ec2"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// Recorded is what an account has under IDs and names of its own, as a capture finds it.
type Recorded struct {
	// Zones gives the Availability Zone of each subnet.
	Zones       map[string]string    `yaml:"zones,omitempty"`
	KnownImages map[string]ami.Known `yaml:"knownImages,omitempty"`
	// Releases take the place of the EKS images that the simulator invents.
	Releases []ami.Published `yaml:"releases,omitempty"`
	// AssumeImages has any other AMI, release or SSM parameter exist, and hold a kubelet of this minor.
	AssumeImages         minor.Version                `yaml:"assumeImages,omitempty"`
	ExistingTemplates    []ec2.ExistingTemplate       `yaml:"existingTemplates,omitempty"`
	LaunchConfigurations map[string]map[string]string `yaml:"launchConfigurations,omitempty"`
}

func (r Recorded) apply(w *world.World) error {
	for _, id := range slices.Sorted(maps.Keys(r.Zones)) {
		w.EC2.Subnet(id).Zone = r.Zones[id]
	}
	for id, image := range r.KnownImages {
		w.Images.Add(id, image)
	}
	for _, published := range r.Releases {
		w.Images.Record(published)
	}
	w.Images.Assumed = cmp.Or(r.AssumeImages, w.Images.Assumed)
	for name, data := range r.LaunchConfigurations {
		w.Scaling.CreateConfiguration(name, data)
	}
	for _, t := range r.ExistingTemplates {
		if err := w.EC2.RestoreLaunchTemplate(t); err != nil {
			return err
		}
	}
	return nil
}
