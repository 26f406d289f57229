package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// oldestKarpenter is the first release that supports each minor, from Karpenter's compatibility matrix.
var oldestKarpenter = map[minor.Version]string{29: "0.34", 30: "0.37", 31: "1.0.5", 32: "1.2", 33: "1.5", 34: "1.6", 35: "1.9", 36: "1.13", 37: "1.15"}

// components checks the workloads that depend on the control plane's version.
func (s *Survey) components(ctx context.Context, found report) error {
	goal := s.Properties.Version
	for _, c := range s.Components {
		object := "workload " + c.String()
		switch c.Is {
		case cluster.KubeDNS:
			if c.Replicas > 0 && len(s.Components.All(cluster.CoreDNS)) > 0 {
				found.Add(finding.KubeDNS, finding.Warning, object, "it is left from before CoreDNS, and may still answer queries", "delete it")
			}
		case cluster.Autoscaler:
			if v, err := minor.Parse(c.Tag); err != nil || v != goal {
				found.Add(finding.AutoscalerVersion, finding.Warning, object,
					fmt.Sprintf("it runs %s, and is built for one minor only", c.Tag), fmt.Sprintf("move it to a v%s release after the upgrade", goal))
			}
		case cluster.Karpenter:
			checkKarpenter(c, goal, found)
		default:
			if err := s.foreign(ctx, c, found); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkKarpenter(c cluster.Component, goal minor.Version, found report) {
	running, err := version.ParseGeneric(c.Tag)
	switch oldest := oldestKarpenter[goal]; {
	case err != nil || oldest == "":
		found.Add(finding.KarpenterVersion, finding.NotChecked, "workload "+c.String(),
			fmt.Sprintf("whether %q supports %s is not known", c.Tag, goal), "see Karpenter's compatibility matrix")
	case running.LessThan(version.MustParseGeneric(oldest)):
		found.Add(finding.KarpenterVersion, finding.Warning, "workload "+c.String(),
			fmt.Sprintf("it runs %s, and %s needs %s or later", c.Tag, goal, oldest), "upgrade Karpenter first")
	}
}

// foreign checks a kube-proxy, CoreDNS or CNI that this plan does not move.
func (s *Survey) foreign(ctx context.Context, c cluster.Component, found report) error {
	goal := s.Properties.Version
	object := "workload " + c.String()
	planned := slices.ContainsFunc(s.Plan.Steps(plan.Addon, plan.Workload), func(step plan.Step) bool { return step.Name == c.Is })
	preserved := c.Behind(s.Addon(c.Is))
	if preserved {
		found.Add(finding.ForeignComponent, finding.Warning, object,
			fmt.Sprintf("it runs image %s under add-on %s %s, and an update keeps an image that was set by hand", c.Tag, c.Is, s.Addon(c.Is).Version),
			"move your edits into the add-on's configuration values, and update it once with OVERWRITE")
	}
	moved := planned && !preserved
	v, err := minor.Parse(c.Tag)
	outsideSkew := err == nil && (v > goal || goal-v > minor.KubeletSkew)
	if c.Is == cluster.KubeProxy && outsideSkew && !moved {
		found.Add(finding.KubeProxySkew, finding.Blocker, object,
			fmt.Sprintf("it stays on %s, which supports a control plane from %[1]s to %s", v, v+minor.KubeletSkew), "bring it within that range first")
	}
	if s.Addon(c.Is).Name != "" {
		return nil
	}
	catalog, err := s.Catalogs.Catalog(ctx, c.Is)
	if err != nil {
		return err
	}
	severity := finding.Info
	asAddon := addon.Addon{Version: c.Version(), Catalog: catalog.With(c.Is, c.Version())}
	if asAddon.Incompatible(goal) {
		severity = finding.Warning
	}
	found.Add(finding.ForeignComponent, severity, object,
		fmt.Sprintf("it stays at %s, since %s manages it", c.Tag, cmp.Or(c.Owner, "something other than EKS")),
		fmt.Sprintf("update it there; EKS's default for %s is %s", goal, cmp.Or(catalog[goal].Default, "not known")))
	return nil
}
