package plan

import (
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Lagging describes what is behind the running control plane, within the properties' scope.
func Lagging(s Snapshot, p spec.Properties, targets *Targets) []string {
	var lags []string
	live := s.Cluster.Version
	if p.Scope.ControlPlane() {
		for _, a := range s.Addons {
			switch rule := p.Addons.Rule(a.Name); {
			case a.Incompatible(live):
				lags = append(lags, fmt.Sprintf("add-on %s %s does not fit %s", a.Name, a.Version, live))
			case rule.Pinned() && a.Version.Before(addon.Version(rule)):
				lags = append(lags, fmt.Sprintf("add-on %s is at %s, below its pinned %s", a.Name, a.Version, rule))
			case a.Unfinished() && !a.Busy():
				lags = append(lags, fmt.Sprintf("add-on %s is %s", a.Name, a.Status))
			}
		}
	}
	if p.Scope.Nodes() {
		for _, g := range s.Groups {
			if at := targets.versionOf(g, p.Nodes); at < live && p.Nodes.Excludes(g.Name) {
				lags = append(lags, fmt.Sprintf("node group %s is on %s (excluded)", g.Name, at))
			} else if at < live {
				lags = append(lags, fmt.Sprintf("node group %s is on %s", g.Name, at))
			}
		}
	}
	return lags
}
