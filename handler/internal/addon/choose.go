package addon

import (
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// The add-ons that have rules of their own.
const (
	VPCCNI      = "vpc-cni"
	KubeProxy   = "kube-proxy"
	coreDNS     = "coredns"
	podIdentity = "eks-pod-identity-agent"
)

// Catalog is what EKS offers of one add-on, by Kubernetes version.
type Catalog map[minor.Version]Offer

// Offer is the versions that are compatible with one Kubernetes version, oldest first.
type Offer struct {
	Versions []Version
	Default  Version
}

// Add notes that a version of the named add-on is compatible with a Kubernetes version.
func (c Catalog) Add(name string, kubernetes minor.Version, v Version, isDefault bool) {
	if name == KubeProxy && v.Minor() > int(kubernetes) {
		return // The skew policy forbids it, whatever EKS lists.
	}
	offer := c[kubernetes]
	at, _ := slices.BinarySearchFunc(offer.Versions, v, Version.Compare)
	offer.Versions = slices.Insert(slices.Clip(offer.Versions), at, v)
	if isDefault {
		offer.Default = v
	}
	c[kubernetes] = offer
}

// With is a copy that has a build which EKS does not list, wherever it lists others of the same minor.
func (c Catalog) With(name string, v Version) Catalog {
	c = maps.Clone(c)
	for kubernetes, offer := range c {
		listsItsMinor := slices.ContainsFunc(offer.Versions, func(listed Version) bool { return listed.Minor() == v.Minor() })
		if listsItsMinor && !offer.Fits(v) {
			c.Add(name, kubernetes, v, false)
		}
	}
	return c
}

// Fits reports whether EKS lists the version as compatible.
func (o Offer) Fits(v Version) bool { return slices.Contains(o.Versions, v) }

// Incompatible reports whether the installed version is known to be incompatible. When EKS
// lists nothing at all for a Kubernetes version, nothing is known.
func (a Addon) Incompatible(kubernetes minor.Version) bool {
	offer := a.Catalog[kubernetes]
	return len(offer.Versions) > 0 && !offer.Fits(a.Version)
}

// Foundational reports whether other add-ons' pods need this one in order to start.
func (a Addon) Foundational() bool {
	return a.Name == VPCCNI || a.Name == KubeProxy || a.Name == podIdentity
}

// Bridge finds the version to install before a hop when the installed one is incompatible with
// the next minor: the newest that is compatible with both minors and is not newer than the goal.
func (c Catalog) Bridge(installed, goal Version, hop minor.Version) (Version, bool) {
	if c[hop].Fits(installed) {
		return "", false
	}
	for _, v := range slices.Backward(c[hop].Versions) {
		if installed.Before(v) && !goal.Before(v) && c[hop-1].Fits(v) {
			return v, true
		}
	}
	return "", false
}

// Route lists the updates that lead from one version to another, ending with the goal.
// The VPC CNI moves one minor at a time; the others go straight there.
func (a Addon) Route(from, to Version, kubernetes minor.Version) []Version {
	if a.Name != VPCCNI {
		return []Version{to}
	}
	low, high := min(from.Minor(), to.Minor()), max(from.Minor(), to.Minor())
	var stops []Version
	for _, v := range slices.Backward(a.Catalog[kubernetes].Versions) {
		newestOfItsMinor := len(stops) == 0 || stops[len(stops)-1].Minor() != v.Minor()
		if low < v.Minor() && v.Minor() < high && newestOfItsMinor {
			stops = append(stops, v)
		}
	}
	if from.Before(to) {
		slices.Reverse(stops)
	}
	return append(stops, to)
}

// Skips reports whether one update between two versions would pass over a minor that EKS demands.
func (a Addon) Skips(from, to Version) bool {
	distance := max(from.Minor(), to.Minor()) - min(from.Minor(), to.Minor())
	return a.Name == VPCCNI && from.Major() == to.Major() && distance > 1
}
