package cluster

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
)

func TestUpdatable(t *testing.T) {
	for name, test := range map[string]struct {
		component Component
		want      bool
	}{
		"EKS's CoreDNS":     {Component{Is: CoreDNS, Repository: "example.com/eks/coredns", Tag: "v1"}, true},
		"managed by a tool": {Component{Is: CoreDNS, Repository: "example.com/eks/coredns", Tag: "v1", Owner: "Flux"}, false},
		"another build":     {Component{Is: CoreDNS, Repository: "example.com/coredns/coredns", Tag: "v1"}, false},
		"only a digest":     {Component{Is: KubeProxy, Repository: "example.com/eks/kube-proxy"}, false},
		"the VPC CNI":       {Component{Is: VPCCNI, Repository: "example.com/eks/vpc-cni", Tag: "v1"}, false},
	} {
		if got := test.component.Updatable(); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAnImageTagAndAnAddonVersionConvertBothWays(t *testing.T) {
	for version, c := range map[addon.Version]Component{
		"v1.33.0-eksbuild.2": {Is: KubeProxy, Tag: "v1.33.0-minimal-eksbuild.2"},
		"v1.34.0-eksbuild.2": {Is: KubeProxy, Tag: "v1.34.0-eksbuild.2"},
		"v1.12.1-eksbuild.2": {Is: CoreDNS, Tag: "v1.12.1-eksbuild.2"},
	} {
		if c.TagOf(version) != c.Tag || c.Version() != version {
			t.Errorf("%s has the tag %s, and %s the version %s", version, c.TagOf(version), c.Tag, c.Version())
		}
	}
}

func TestBehind(t *testing.T) {
	const older, version = "v1.11.4-eksbuild.9", "v1.12.1-eksbuild.2"
	installed := addon.Addon{Name: CoreDNS, Version: version}
	for name, test := range map[string]struct {
		tag   string
		addon addon.Addon
		want  bool
	}{
		"an older release":     {older, installed, true},
		"an older build":       {"v1.12.1-eksbuild.1", installed, false},
		"a newer release":      {"v1.13.0-eksbuild.1", installed, false},
		"no version":           {"latest", installed, false},
		"no add-on":            {older, addon.Addon{}, false},
		"an unfinished update": {older, addon.Addon{Name: CoreDNS, Version: version, Status: "UPDATING"}, false},
	} {
		if got := (Component{Tag: test.tag}).Behind(test.addon); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
