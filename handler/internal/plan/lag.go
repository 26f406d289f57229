package plan

import (
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// Lagging describes what is behind the running control plane, within the properties' scope.
func Lagging(in Input) []string {
	var lags []string
	if in.Properties.Scope.ControlPlane() {
		lags = laggingAddons(in)
	}
	if !in.Properties.Scope.Nodes() {
		return lags
	}
	for _, set := range in.NodeSets() {
		retired := set.IsGroup() && in.Properties.Nodes.Retires(set.Name)
		is := "is"
		if set.Kind == Fargate || set.Kind == OtherNodes {
			is = "are"
		}
		switch {
		case retired && set.Size > 0:
			lags = append(lags, fmt.Sprintf("%s is paired and still has %d nodes", set.Object, set.Size))
		case retired || set.Lowest == 0 || set.Lowest >= in.Cluster.Version:
		case set.Left != "":
			lags = append(lags, fmt.Sprintf("%s %s on %s (%s)", set.Object, is, set.Lowest, set.Left))
		default:
			lags = append(lags, fmt.Sprintf("%s %s on %s", set.Object, is, set.Lowest))
		}
	}
	return lags
}

func laggingAddons(in Input) (lags []string) {
	live := in.Cluster.Version
	for _, a := range in.Addons {
		rule := in.Properties.Addons.Rule(a.Name)
		o := objectOf(a)
		switch {
		case a.Incompatible(live):
			lags = append(lags, fmt.Sprintf("%s %s is not compatible with %s", o, a.Version, live))
		case rule.Pinned() && a.Version.Before(addon.Version(rule)):
			lags = append(lags, fmt.Sprintf("%s is at %s, below its pinned %s", o, a.Version, rule))
		case a.Unfinished() && !a.Busy():
			lags = append(lags, fmt.Sprintf("%s is %s", o, a.Status))
		}
	}
	for _, c := range in.Components {
		if a := in.Addon(c.Is); c.Behind(a) {
			lags = append(lags, fmt.Sprintf("%s runs image %s under add-on %s %s (EKS keeps an image that was set by hand: update the add-on once with OVERWRITE, or set the image)",
				c, c.Tag, a.Name, a.Version))
		}
	}
	for _, c := range in.Components.All(cluster.KubeProxy) {
		if v, err := minor.Parse(c.Tag); err == nil && v < live && in.Addon(c.Is).Name == "" {
			lags = append(lags, fmt.Sprintf("%s is on %s, and you must update it yourself", c, v))
		}
	}
	return lags
}
