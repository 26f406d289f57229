package eks

import (
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// AddonRelease is one version of an add-on and the minors that it runs on.
type AddonRelease struct {
	Version    string          `yaml:"version,omitempty"`
	From       minor.Version   `yaml:"from,omitempty"`
	To         minor.Version   `yaml:"to,omitempty"`
	DefaultFor []minor.Version `yaml:"defaultFor,omitempty"`
	// Schema is the JSON schema of its configuration. Without one any mapping is valid; an empty one is not known.
	Schema *string `yaml:"schema,omitempty"`
}

func (r AddonRelease) runsOn(v minor.Version) bool { return r.From <= v && v <= r.To }

// addonCatalog is shaped after EKS's, with the traps that it has. It is not a copy.
func addonCatalog() Catalog {
	r := func(version string, from, to minor.Version, defaultFor ...minor.Version) AddonRelease {
		return AddonRelease{Version: version, From: from, To: to, DefaultFor: defaultFor}
	}
	var kubeProxy []AddonRelease
	for v := minor.Version(28); v <= newestVersion; v++ {
		last := min(v+2, newestVersion)
		kubeProxy = append(kubeProxy, r("v"+v.String()+".0-eksbuild.2", v, last, v), r("v"+v.String()+".0-eksbuild.10", v, last))
	}
	return Catalog{
		"kube-proxy": kubeProxy,
		"coredns": {
			r("v1.10.1-eksbuild.4", 28, 29, 28),
			r("v1.11.1-eksbuild.9", 29, 31, 29, 30),
			r("v1.11.3-eksbuild.1", 29, 33, 31),
			r("v1.11.4-eksbuild.2", 29, 34, 32),
			r("v1.11.4-eksbuild.10", 29, 34),
			r("v1.12.1-eksbuild.2", 33, 35, 33),
			r("v1.12.3-eksbuild.1", 33, 35, 34),
			r("v1.13.1-eksbuild.1", 34, 35, 35),
			r("v1.13.1-eksbuild.1", 36, 36),
			r("v1.14.3-eksbuild.3", 36, 37, 36, 37),
		},
		// The defaults for 1.29 and 1.30 are two minors apart, and it moves one at a time.
		"vpc-cni": {
			r("v1.15.1-eksbuild.1", 28, 29, 28),
			r("v1.16.0-eksbuild.1", 28, 30, 29),
			r("v1.17.1-eksbuild.1", 28, 31),
			r("v1.18.3-eksbuild.2", 28, 32, 30, 31),
			r("v1.19.2-eksbuild.1", 28, 33, 32),
			r("v1.19.5-eksbuild.1", 28, 34, 33),
			r("v1.20.4-eksbuild.2", 28, 35, 34),
			r("v1.21.1-eksbuild.1", 29, 35, 35),
			r("v1.21.1-eksbuild.1", 36, 37),
			r("v1.22.4-eksbuild.3", 36, 37, 36, 37),
		},
		"aws-ebs-csi-driver": {
			r("v1.9.0-eksbuild.2", 28, 30),
			r("v1.9.0-eksbuild.10", 28, 30),
			r("v1.38.1-eksbuild.1", 28, 33, 28, 29, 30, 31, 32),
			r("v1.54.0-eksbuild.1", 29, 35, 33, 34, 35),
			r("v1.63.0-eksbuild.1", 30, 35),
			r("v1.54.0-eksbuild.1", 36, 36),
			r("v1.63.0-eksbuild.1", 36, 37),
			r("v1.64.0-eksbuild.1", 36, 37, 36, 37),
		},
		"eks-pod-identity-agent": {
			r("v1.3.4-eksbuild.1", 28, 35, 28, 29, 30, 31, 32, 33, 34, 35),
			r("v1.3.10-eksbuild.2", 28, 35),
			r("v1.3.4-eksbuild.1", 36, 36),
			r("v1.3.10-eksbuild.2", 36, 37, 36, 37),
		},
		// No version runs on both 1.31 and 1.32.
		"metrics-server": {
			r("v0.6.4-eksbuild.1", 28, 31, 28, 29, 30, 31),
			r("v0.7.2-eksbuild.1", 32, 34, 32, 33),
			r("v0.8.0-eksbuild.6", 33, 35, 34, 35),
			r("v0.8.0-eksbuild.6", 36, 36),
			r("v0.9.0-eksbuild.6", 36, 37, 36, 37),
		},
		// The default for 1.32 does not run on 1.33, but a later version runs on both.
		"adot": {
			r("v0.102.0-eksbuild.1", 28, 32, 28, 29, 30, 31, 32),
			r("v0.117.0-eksbuild.1", 31, 34, 33),
			r("v0.131.0-eksbuild.1", 33, 35, 34, 35),
			r("v0.131.0-eksbuild.1", 36, 37),
			r("v0.156.0-eksbuild.1", 36, 37, 36, 37),
		},
		// Nothing runs on 1.34 or later, and 1.33 has no default.
		"kubecost_kubecost": {
			r("v2.4.3-eksbuild.1", 28, 32, 28, 29, 30, 31, 32),
			r("v2.7.2-eksbuild.1", 30, 33),
		},
	}
}

// PublishAddon adds a release, and an add-on if the name is new. Its defaults replace earlier ones.
func (s *Service) PublishAddon(name string, release AddonRelease) error {
	if _, err := addonMinor(release.Version); err != nil {
		return err
	}
	if release.From == 0 || release.To < release.From {
		return fmt.Errorf("add-on %s %s needs the minors that it runs on, as from and to", name, release.Version)
	}
	s.catalog[name] = slices.DeleteFunc(s.catalog[name], func(r AddonRelease) bool { return r.Version == release.Version })
	for i := range s.catalog[name] {
		r := &s.catalog[name][i]
		r.DefaultFor = slices.DeleteFunc(slices.Clone(r.DefaultFor), func(v minor.Version) bool { return slices.Contains(release.DefaultFor, v) })
	}
	s.catalog[name] = append(s.catalog[name], release)
	return nil
}

// DefaultAddonVersion is the version that EKS picks for a minor, or empty.
func (s *Service) DefaultAddonVersion(name string, v minor.Version) string {
	for _, r := range s.catalog[name] {
		if slices.Contains(r.DefaultFor, v) {
			return r.Version
		}
	}
	return ""
}

func (s *Service) compatible(name, version string, v minor.Version) bool {
	return slices.ContainsFunc(s.catalog[name], func(r AddonRelease) bool { return r.Version == version && r.runsOn(v) })
}

func addonMinor(version string) (int, error) {
	var major, n, patch int
	if _, err := fmt.Sscanf(version, "v%d.%d.%d", &major, &n, &patch); err != nil {
		return 0, fmt.Errorf("%q is not an add-on version such as v1.19.2-eksbuild.1", version)
	}
	return n, nil
}
