package spec

import "slices"

// Work is what a request asks for. Whatever it does not name stays as it is.
type Work struct {
	// Upgrade raises the control plane and then the add-ons and nodes.
	Upgrade bool `json:"upgrade,omitempty"`
	// CatchUp finishes what lags a control plane that is already at Version.
	CatchUp bool `json:"catchUp,omitempty"`
	// Downgrade takes the whole cluster back one minor.
	Downgrade bool `json:"downgrade,omitempty"`
	// Refresh rolls the groups that are behind their newest image.
	Refresh bool `json:"refresh,omitempty"`
	// OtherAddons names every add-on without an override.
	OtherAddons bool `json:"otherAddons,omitempty"`
	// Fargate evicts the Fargate pods that lag.
	Fargate bool `json:"fargate,omitempty"`
	// Addons and Groups are those whose own settings changed.
	Addons []string `json:"addons,omitempty"`
	Groups []string `json:"groups,omitempty"`
}

// Changes is the work that the changed properties name, Version aside.
func Changes(from, to Properties) Work {
	var w Work
	if to.Scope.ControlPlane() {
		w.OtherAddons = to.Addons.Version != from.Addons.Version && to.Addons.Version != Keep
		for _, override := range slices.Concat(from.Addons.Overrides, to.Addons.Overrides) {
			if rule := to.Addons.Rule(override.Name); rule != from.Addons.Rule(override.Name) && rule != Keep {
				w.Addons = union(w.Addons, override.Name)
			}
		}
	}
	if to.Scope.Nodes() {
		w.Refresh = to.NodeRefresh != from.NodeRefresh && to.NodeRefresh != ""
		w.Fargate = to.Nodes.Fargate == Evict && from.Nodes.Fargate != Evict
		for _, group := range to.Nodes.Groups {
			if group.Source != from.Nodes.Source(group.Name) {
				w.Groups = union(w.Groups, group.Name)
			}
		}
		for _, pair := range to.Nodes.BlueGreen {
			if !slices.Contains(from.Nodes.BlueGreen, pair) {
				w.Groups = union(w.Groups, pair.Old)
			}
		}
		w.Groups = slices.DeleteFunc(union(w.Groups, from.Nodes.Exclude...), to.Nodes.Excludes)
	}
	return w
}

// None reports whether there is nothing to do.
func (w Work) None() bool {
	version := w.Converges() || w.Downgrade
	addons := w.OtherAddons || len(w.Addons) > 0
	nodes := w.Refresh || w.Fargate || len(w.Groups) > 0
	return !version && !addons && !nodes
}

// Converges reports whether the work includes bringing up whatever lags.
func (w Work) Converges() bool { return w.Upgrade || w.CatchUp }

// NamesAddon reports whether the add-on's rule is one that changed.
func (w Work) NamesAddon(name string, addons Addons) bool {
	overridden := slices.ContainsFunc(addons.Overrides, func(o AddonOverride) bool { return o.Name == name })
	return slices.Contains(w.Addons, name) || (w.OtherAddons && !overridden)
}

// NamesGroup reports whether the group's own settings changed.
func (w Work) NamesGroup(name string) bool { return slices.Contains(w.Groups, name) }

// And is all that either asks for.
func (w Work) And(other Work) Work {
	return Work{
		Upgrade:     w.Upgrade || other.Upgrade,
		CatchUp:     w.CatchUp || other.CatchUp,
		Downgrade:   w.Downgrade || other.Downgrade,
		Refresh:     w.Refresh || other.Refresh,
		Fargate:     w.Fargate || other.Fargate,
		OtherAddons: w.OtherAddons || other.OtherAddons,
		Addons:      union(w.Addons, other.Addons...),
		Groups:      union(w.Groups, other.Groups...),
	}
}

func union(set []string, more ...string) []string {
	all := slices.Concat(set, more)
	slices.Sort(all)
	return slices.Compact(all)
}
