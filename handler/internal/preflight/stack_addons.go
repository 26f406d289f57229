package preflight

import (
	"context"
	"fmt"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
)

// unpinAddon is the one piece of advice for an add-on that the stack pins.
const unpinAddon = "remove AddonVersion in a deploy of its own, before you raise Version; Addons.Overrides can keep an exact version"

func (c *siblingCheck) addon(ctx context.Context, declared sibling.Addon) {
	if !c.survey.Properties.Scope.ControlPlane() {
		return
	}
	live := c.survey.Addon(declared.Name)
	if live.Name == "" && declared.Version.Value != "" {
		catalog, err := c.survey.Catalogs.Catalog(ctx, declared.Name)
		if err != nil {
			c.unread(declared.Resource, finding.AddonVersion, "compatibility", err)
		}
		live = addon.Addon{Name: declared.Name, Version: addon.Version(declared.Version.Value), Catalog: catalog}
	}
	refused := c.previousPin(declared, live)
	if !refused {
		c.nextPin(declared, live)
	}
	c.configuration(ctx, declared)
}

// incompatibleAt is the first minor of a range on which a version cannot run, or zero.
func incompatibleAt(a addon.Addon, version addon.Version, from, to minor.Version) minor.Version {
	a.Version = version
	for kubernetes := from; kubernetes <= to; kubernetes++ {
		if a.Incompatible(kubernetes) {
			return kubernetes
		}
	}
	return 0
}

// previousPin refuses a change of AddonVersion whose rollback EKS would refuse, and reports whether it did.
func (c *siblingCheck) previousPin(declared sibling.Addon, live addon.Addon) bool {
	pin := declared.Version
	previous := addon.Version(pin.Previous)
	changed := pin.Changed
	if pin.NoPrevious != nil && !declared.Begun { // The pin that is deployed is usually the version that runs.
		previous = live.Version
		differsFromLive := pin.Value != "" && pin.Value != string(live.Version)
		changed = changed || differsFromLive
	}
	if declared.New || !changed || previous == "" {
		return false
	}

	running := c.survey.Cluster.Version
	refusedAt := incompatibleAt(live, previous, running, c.survey.Properties.Version)
	e := edit{fix: unpinAddon, fineAlone: true}
	switch last := c.lastVersion(declared, live); {
	case refusedAt != 0:
		e.problem = fmt.Sprintf("its AddonVersion changes, and a rollback would ask for %.100s again, which is not compatible with %s", previous, refusedAt)
	case live.Skips(last, previous):
		e.problem = fmt.Sprintf("its AddonVersion changes, and a rollback could not go from %s back to %.100s in one step", last, previous)
	default:
		return false
	}
	e.happened = declared.Begun && (refusedAt == running || live.Skips(live.Version, previous))
	c.refuse(declared.Resource, e)
	return true
}

// lastVersion is where the operation leaves an add-on.
func (c *siblingCheck) lastVersion(declared sibling.Addon, live addon.Addon) addon.Version {
	if declared.Version.Value != "" {
		return addon.Version(declared.Version.Value)
	}
	if route := c.survey.route(live.Name); len(route) > 0 {
		return route[len(route)-1]
	}
	return live.Version
}

// nextPin checks that a pinned add-on can run on every minor that it meets.
func (c *siblingCheck) nextPin(declared sibling.Addon, live addon.Addon) {
	pin := declared.Version
	switch {
	case declared.Skipped():
	case pin.Unresolved != nil:
		c.unknown(declared.Resource, finding.StackChangesVersion, "AddonVersion", pin.Unresolved)
	case pin.Unreadable():
		c.unknown(declared.Resource, finding.StackChangesVersion, "previous AddonVersion", pin.NoPrevious)
	}
	if !pin.Given() {
		return
	}

	version := live.Version
	from := c.survey.Cluster.Version + 1
	goal := c.survey.Properties.Version
	pending := pin.Value != "" && !pin.Unchanged && !declared.Done
	if pending {
		version = addon.Version(pin.Value)
		from = c.survey.Cluster.Version
		if declared.Follows(c.survey.Self) {
			from = goal
		}
	}
	refusedAt := incompatibleAt(live, version, from, goal)
	if refusedAt == 0 {
		c.pin(declared.Resource, pin, unpinAddon)
		return
	}
	problem := fmt.Sprintf("the stack pins it at %.100s, which is not compatible with %s", version, refusedAt)
	if declared.Doubt != nil && declared.New {
		c.add(declared.Resource, finding.AddonVersion, finding.Blocker, problem, unpinAddon)
		return
	}
	c.found.Add(finding.AddonVersion, finding.Blocker, "add-on "+declared.Name, problem, unpinAddon)
}

// configuration checks an edit of ConfigurationValues against the versions on the way: the new values, which
// the updates will send, and the old ones, which a rollback would.
func (c *siblingCheck) configuration(ctx context.Context, declared sibling.Addon) {
	values := declared.Configuration
	route := c.survey.route(declared.Name)
	switch {
	case len(route) == 0 || (values.Unchanged && !declared.Begun):
		return
	case values.Unresolved != nil && !declared.Done:
		c.unknown(declared.Resource, finding.AddonConfiguration, "ConfigurationValues", values.Unresolved)
	case values.Unreadable():
		c.unknown(declared.Resource, finding.StackChangesVersion, "previous ConfigurationValues", values.NoPrevious)
	}
	if !declared.Done && values.Value != c.survey.Addon(declared.Name).Configuration {
		if refusal := c.refusal(ctx, declared, values.Value, route); refusal != "" {
			c.add(declared.Resource, finding.AddonConfiguration, finding.Blocker, "in its new ConfigurationValues, "+refusal, "correct or remove that key")
		}
	}
	if values.Changed || declared.Begun {
		if refusal := c.refusal(ctx, declared, values.Previous, route); refusal != "" {
			c.refuse(declared.Resource, edit{problem: "a rollback would send its old ConfigurationValues, in which " + refusal, fix: editAlone})
		}
	}
}

// refusal names the first version that refuses some configuration values, and the keys. It never quotes a value.
func (c *siblingCheck) refusal(ctx context.Context, declared sibling.Addon, values string, route []addon.Version) string {
	for _, version := range route {
		keys, err := c.survey.Catalogs.RefusedKeys(ctx, declared.Name, version, values)
		if err != nil {
			c.unread(declared.Resource, finding.AddonConfiguration, "compatibility with its ConfigurationValues", err)
			return ""
		}
		if len(keys) > 0 {
			return fmt.Sprintf("%s refuses %.300s", version, strings.Join(keys, ", "))
		}
	}
	return ""
}
