package eks

import (
	"cmp"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// AddonSpec describes an installed add-on.
type AddonSpec struct {
	Version       string `yaml:"version,omitempty"`
	Role          string `yaml:"role,omitempty"`
	Configuration string `yaml:"configuration,omitempty"`
	// PodIdentity names the service accounts that have an association.
	PodIdentity []string `yaml:"podIdentity,omitempty"`
	// Edited is whether the user has changed the add-on's objects in the cluster.
	Edited bool `yaml:"edited,omitempty"`
	// Image is a tag that the user has given its workload. It is such a change too.
	Image       string        `yaml:"image,omitempty"`
	CreatingFor time.Duration `yaml:"creatingFor,omitempty"`
	// Issue is the code of a health issue, which makes it DEGRADED.
	Issue string `yaml:"issue,omitempty"`
	// Withdrawn is a version that the catalog no longer has.
	Withdrawn bool `yaml:"withdrawn,omitempty"`
}

type addon struct {
	lifecycle
	AddonSpec
}

// CreateAddon installs an add-on. The version may be one that the cluster has outgrown, and the
// configuration one that its schema has.
func (c *Cluster) CreateAddon(name string, spec AddonSpec) error {
	s, now := c.service, c.service.Clock.Now()
	spec.Version = cmp.Or(spec.Version, s.DefaultAddonVersion(name, c.version))
	if c.addons[name] != nil {
		return inUse("Addon already exists.")
	}
	offered := slices.ContainsFunc(s.catalog[name], func(r AddonRelease) bool { return r.Version == spec.Version && r.From <= c.version })
	if !offered && !spec.Withdrawn {
		return invalidParameter("Addon %s %s is not supported in %s kubernetes version", name, spec.Version, c.version)
	}
	spec.Edited = spec.Edited || spec.Image != ""
	arn := wire.ARN("eks", "addon/"+c.name+"/"+name+"/"+s.newID())
	c.addons[name] = &addon{lifecycle{arn: arn, created: now, ready: now.Add(spec.CreatingFor)}, spec}
	return nil
}

// DeleteAddon has an add-on be DELETING for a while and then gone.
func (c *Cluster) DeleteAddon(name string, takes time.Duration) error {
	a, err := c.addon(name)
	if err == nil {
		c.retire(&a.lifecycle, takes, func() { delete(c.addons, name) })
	}
	return err
}

func (c *Cluster) retire(object *lifecycle, takes time.Duration, remove func()) {
	if object.deleting = true; takes == 0 {
		remove()
	} else {
		c.service.Clock.After(takes, remove)
	}
}

func (c *Cluster) addon(name string) (*addon, error) {
	if a := c.addons[name]; a != nil {
		return a, nil
	}
	return nil, notFound("No addon: %s found in cluster: %s", name, c.name)
}

// EditedImage is the tag that the user has given an add-on's workload, or empty.
func (s *Service) EditedImage(cluster, addon string) string {
	if c := s.clusters[cluster]; c != nil && c.addons[addon] != nil {
		return c.addons[addon].Image
	}
	return ""
}

func (c *Cluster) addonStatus(name string) string {
	a, hasNodes := c.addons[name], c.fargate != 0 || c.otherNodes
	for _, g := range c.groups {
		hasNodes = hasNodes || g.size > 0
	}
	failed := a.running != nil && a.running.change.Failed
	switch transition := a.transition(c.service.Clock.Now()); {
	case transition != "":
		return transition
	case failed && a.running.degradedFor == 0:
		return "UPDATE_FAILED"
	case failed && c.service.Clock.Now().Sub(a.running.change.Ended) < a.running.degradedFor:
		return "DEGRADED"
	case name == "coredns" && !hasNodes, a.Issue != "":
		return "DEGRADED"
	}
	return "ACTIVE"
}

// AddonUpdate is the body of UpdateAddon.
type AddonUpdate struct {
	AddonVersion            string
	ServiceAccountRoleArn   string
	ResolveConflicts        string
	ConfigurationValues     *string
	PodIdentityAssociations *[]struct{ ServiceAccount, RoleArn string }
}

// UpdateAddon starts an update of an add-on.
func (c *Cluster) UpdateAddon(name string, in AddonUpdate, by *journal.Invocation) (*Update, error) {
	a, err := c.addon(name)
	if err != nil {
		return nil, err
	}
	if err := c.checkAddonUpdate(name, in); err != nil {
		return nil, err
	}
	next, lost := a.after(in)
	if err := c.service.checkConfiguration(name, next.Version, next.Configuration); err != nil {
		return nil, err
	}
	u := &Update{
		kind: "AddonUpdate", takes: addonTime, apply: func() { a.AddonSpec = next },
		params: []param{{"AddonVersion", next.Version}, {"ResolveConflicts", cmp.Or(in.ResolveConflicts, "NONE")}},
		change: &journal.Change{By: by, Kind: journal.Addon, Name: name, To: next.Version, Lost: lost},
	}
	if a.Edited && cmp.Or(in.ResolveConflicts, "NONE") == "NONE" {
		u.code = "ConfigurationConflict"
	}
	return c.start(&a.lifecycle, u), nil
}

func (c *Cluster) checkAddonUpdate(name string, in AddonUpdate) error {
	a := c.addons[name]
	if err := c.accepting(); err != nil {
		return err
	}
	// Both have been matched against the catalogue by the time their minors count.
	from, _ := addonMinor(a.Version)
	to, _ := addonMinor(cmp.Or(in.AddonVersion, a.Version))
	switch {
	case a.busy(c.service.Clock.Now()):
		return inUse("Addon %s cannot be updated as it is currently not in a stable state", name)
	case !slices.Contains([]string{"", "NONE", "OVERWRITE", "PRESERVE"}, in.ResolveConflicts):
		return invalidParameter("resolveConflicts must be NONE, OVERWRITE or PRESERVE")
	case in.AddonVersion != "" && !c.service.compatible(name, in.AddonVersion, c.version):
		return invalidParameter("Addon version specified is not supported")
	case name == "vpc-cni" && (to > from+1 || to < from-1):
		return invalidParameter("Updating VPC-CNI can only go up or down 1 minor version at a time")
	}
	return nil
}

// after is the add-on once an update has succeeded, and the settings that it will have lost.
func (a *addon) after(in AddonUpdate) (next AddonSpec, lost []string) {
	next = a.AddonSpec
	next.Version, next.Role = cmp.Or(in.AddonVersion, a.Version), in.ServiceAccountRoleArn
	next.Edited = a.Edited && in.ResolveConflicts != "OVERWRITE"
	if !next.Edited {
		next.Image = ""
	}
	if in.ConfigurationValues != nil {
		next.Configuration = *in.ConfigurationValues
	}
	if in.PodIdentityAssociations != nil {
		next.PodIdentity = nil
		for _, association := range *in.PodIdentityAssociations {
			next.PodIdentity = append(next.PodIdentity, association.ServiceAccount)
		}
	}
	for setting, kept := range map[string]bool{
		"role": next.Role == a.Role, "edits": next.Edited == a.Edited,
		"configuration": next.Configuration == a.Configuration, "pod identity": slices.Equal(next.PodIdentity, a.PodIdentity),
	} {
		if !kept {
			lost = append(lost, setting)
		}
	}
	slices.Sort(lost)
	return next, lost
}
