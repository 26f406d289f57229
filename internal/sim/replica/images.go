package replica

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/ami"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/ec2"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

const customAMI = "CUSTOM"

// addImages takes an AMI's kubelet from what runs on it, or else from its name.
func addImages(s *scenario.Scenario, c *capture.Capture) {
	s.Parameters = maps.Clone(c.Aliases)
	s.KnownImages = map[string]ami.Known{}
	for _, image := range c.Images {
		s.KnownImages[image.ID] = ami.Known{Name: image.Name, Amazon: image.Amazon, Private: image.Private, Kubelet: minor.Find(image.Name)}
	}
	nodes := nodesByInstance(c)
	runs := func(instances []capture.Instance, otherwise minor.Version) {
		for _, i := range instances {
			known := s.KnownImages[i.Image]
			known.Kubelet = instance(c, i, nodes[i.ID], otherwise).Kubelet
			s.KnownImages[i.Image] = known
		}
	}
	for _, g := range c.Nodegroups {
		runs(g.Instances, g.Version)
	}
	for _, g := range c.ScalingGroups {
		runs(g.Instances, c.Cluster.Version)
	}
	delete(s.KnownImages, "")
	s.Releases = releases(c)
}

// releases has the ones that managed groups run, and after them EKS's newest.
func releases(c *capture.Capture) (all []ami.Published) {
	listOf := func(amiType string, v minor.Version) *[]ami.Image {
		i := slices.IndexFunc(all, func(p ami.Published) bool { return p.Type == amiType && p.Version == v })
		if i < 0 {
			i = len(all)
			all = append(all, ami.Published{Type: amiType, Version: v})
		}
		return &all[i].Images
	}
	putLast := func(list *[]ami.Image, image ami.Image) {
		*list = append(slices.DeleteFunc(*list, func(other ami.Image) bool { return other.Release == image.Release }), image)
	}
	oldestFirst := func(a, b capture.Nodegroup) int { return cmp.Compare(a.Release, b.Release) }
	for _, g := range slices.SortedFunc(slices.Values(c.Nodegroups), oldestFirst) {
		if g.AMIType != customAMI {
			putLast(listOf(g.AMIType, g.Version), ami.Image{ID: imageOf(g), Release: g.Release})
		}
	}
	for _, newest := range c.Releases {
		list := listOf(newest.AMIType, newest.Version)
		if newest.Image != "" {
			// Windows has no parameter for the release.
			putLast(list, ami.Image{ID: newest.Image, Release: cmp.Or(newest.Release, newest.Version.String()+"-newest")})
		}
	}
	return all
}

// imageOf makes up an ID for a group without instances.
func imageOf(g capture.Nodegroup) string {
	for _, i := range g.Instances {
		if i.Image != "" {
			return i.Image
		}
	}
	return fmt.Sprintf("ami-0%.8x", sha256.Sum256([]byte(g.AMIType+g.Version.String()+g.Release)))
}

func addLaunches(s *scenario.Scenario, c *capture.Capture) {
	for _, t := range c.LaunchTemplates {
		existing := ec2.ExistingTemplate{ID: t.ID, Name: t.Name, Default: t.Default, Versions: map[int]map[string]string{}}
		for _, v := range t.Versions {
			data := map[string]string{"ImageId": v.Image, "InstanceType": v.InstanceType, "IamInstanceProfile": v.Profile}
			maps.DeleteFunc(data, func(_, value string) bool { return value == "" })
			existing.Versions[v.Number] = data
		}
		s.ExistingTemplates = append(s.ExistingTemplates, existing)
	}
	s.LaunchConfigurations = map[string]map[string]string{}
	for _, g := range c.ScalingGroups {
		if g.Configuration != nil {
			s.LaunchConfigurations[g.Configuration.Name] = map[string]string{"ImageId": g.Configuration.Image}
		}
	}
}
