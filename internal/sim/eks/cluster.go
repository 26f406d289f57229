package eks

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/unsure"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

const (
	standardPolicy  = "STANDARD"
	extendedPolicy  = "EXTENDED"
	rollbackWindow  = 7 * 24 * time.Hour
	neededAddresses = 5
)

// ClusterSpec describes a cluster to create.
type ClusterSpec struct {
	Name          string        `yaml:"name,omitempty"`
	Version       minor.Version `yaml:"version,omitempty"`
	UpgradePolicy string        `yaml:"upgradePolicy,omitempty"`
	FreeAddresses *int          `yaml:"freeAddresses,omitempty"`
	Insights      []Insight     `yaml:"insights,omitempty"`
	// Issue is the code of a health issue.
	Issue          string `yaml:"issue,omitempty"`
	Private        bool   `yaml:"private,omitempty"`
	Authentication string `yaml:"authentication,omitempty"`
	// Access gives the handler an access entry.
	Access        bool                        `yaml:"access,omitempty"`
	ScalingGroups map[string]autoscaling.Spec `yaml:"scalingGroups,omitempty"`
	Fargate       minor.Version               `yaml:"fargate,omitempty"`
	Addons        map[string]AddonSpec        `yaml:"addons,omitempty"`
	Nodegroups    map[string]NodegroupSpec    `yaml:"nodegroups,omitempty"`
	CreatingFor   time.Duration               `yaml:"creatingFor,omitempty"`
	Subnets       []string                    `yaml:"subnets,omitempty"`
	// OtherNodes says that CoreDNS has somewhere to run even without managed groups.
	OtherNodes bool `yaml:"otherNodes,omitempty"`
}

// Cluster is a control plane with its add-ons and managed groups.
type Cluster struct {
	lifecycle
	Insights []Insight
	// Access holds the access entries, by principal.
	Access map[string]AccessEntry
	// Endpoint and CA, which is in base64, are those of its Kubernetes API.
	Endpoint, CA string

	service *Service
	name    string
	version minor.Version
	policy  string
	subnets []string
	fargate minor.Version
	addons  map[string]*addon
	groups  map[string]*nodegroup
	replays map[string]replay

	issue, authentication string
	refreshed             time.Time
	otherNodes            bool

	previous  minor.Version
	movedAt   time.Time
	flapUntil time.Time
	reads     int
	busyUntil time.Time
}

// CreateCluster creates a cluster with its add-ons and groups.
func (s *Service) CreateCluster(spec ClusterSpec) (*Cluster, error) {
	now := s.Clock.Now()
	c := &Cluster{
		lifecycle: lifecycle{arn: wire.ARN("eks", "cluster/"+spec.Name), created: now, ready: now.Add(spec.CreatingFor)},
		service:   s, name: spec.Name, version: cmp.Or(spec.Version, DefaultVersion), subnets: spec.Subnets,
		policy: cmp.Or(spec.UpgradePolicy, extendedPolicy), fargate: spec.Fargate, Insights: slices.Clone(spec.Insights),
		issue: spec.Issue, authentication: cmp.Or(spec.Authentication, "API"), Access: map[string]AccessEntry{},
		addons: map[string]*addon{}, groups: map[string]*nodegroup{}, replays: map[string]replay{},
	}
	c.otherNodes = spec.OtherNodes
	switch {
	case s.clusters[c.name] != nil:
		return nil, inUse("Cluster already exists with name: %s", c.name)
	case s.support(c.version) == "":
		return nil, invalidParameter("unsupported Kubernetes version %s", c.version)
	case c.policy != standardPolicy && c.policy != extendedPolicy:
		return nil, invalidParameter("The upgrade policy must be %s or %s", standardPolicy, extendedPolicy)
	}
	if len(c.subnets) == 0 {
		c.subnets = []string{fmt.Sprintf("subnet-%016xa", len(s.clusters)), fmt.Sprintf("subnet-%016xb", len(s.clusters))}
	}
	for _, id := range c.subnets {
		s.EC2.Subnet(id)
	}
	if spec.FreeAddresses != nil {
		c.SetFreeAddresses(*spec.FreeAddresses)
	}
	s.clusters[c.name] = c
	endpoint, ca := s.Address(c.name, spec.Private)
	c.Endpoint, c.CA = endpoint, base64.StdEncoding.EncodeToString(ca)
	return c, errors.Join(c.Add(spec.Addons, spec.Nodegroups), c.AddScalingGroups(spec.ScalingGroups))
}

// AddScalingGroups creates self-managed groups whose nodes have joined already.
func (c *Cluster) AddScalingGroups(groups map[string]autoscaling.Spec) error {
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		spec := groups[name]
		spec.Version = cmp.Or(spec.Version, c.version)
		if _, err := c.service.Scaling.Create(c.name, name, spec, true); err != nil {
			return fmt.Errorf("group %s: %w", name, err)
		}
	}
	return nil
}

// Add creates add-ons and groups.
func (c *Cluster) Add(addons map[string]AddonSpec, groups map[string]NodegroupSpec) error {
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if err := c.CreateNodegroup(name, groups[name]); err != nil {
			return fmt.Errorf("node group %s: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(addons)) {
		if err := c.CreateAddon(name, addons[name]); err != nil {
			return fmt.Errorf("add-on %s: %w", name, err)
		}
	}
	return nil
}

// Cluster finds a cluster.
func (s *Service) Cluster(name string) (*Cluster, error) {
	if c := s.clusters[name]; c != nil {
		return c, nil
	}
	return nil, notFound("No cluster found for name: %s.", name)
}

// Delete removes the cluster with all that it holds.
func (c *Cluster) Delete() {
	for _, g := range c.groups {
		g.machines.Delete()
	}
	delete(c.service.clusters, c.name)
}

// SetFreeAddresses leaves n addresses free in all the cluster's subnets together, spread evenly.
func (c *Cluster) SetFreeAddresses(n int) {
	for i, id := range c.subnets {
		share := n / (len(c.subnets) - i)
		c.service.EC2.Subnet(id).FreeAddresses = share
		n -= share
	}
}

// zonesWithRoom counts the zones in which a subnet of the cluster has the addresses for an update.
func (c *Cluster) zonesWithRoom() int {
	zones := map[string]bool{}
	for _, id := range c.subnets {
		if subnet := c.service.EC2.FindSubnet(id); subnet != nil && subnet.FreeAddresses >= neededAddresses {
			zones[subnet.Zone] = true
		}
	}
	return len(zones)
}

// Occupy runs an update that no API shows: for d the cluster is ACTIVE and refuses updates.
func (c *Cluster) Occupy(d time.Duration) { c.busyUntil = c.service.Clock.Now().Add(d) }

// Reconfigure runs a listed update that has nothing to do with versions.
func (c *Cluster) Reconfigure(takes time.Duration) error {
	if err := c.accepting(); err != nil {
		return err
	}
	c.start(&c.lifecycle, &Update{
		kind: "LoggingUpdate", params: []param{{"ClusterLogging", `{"clusterLogging":[{"types":["audit"],"enabled":true}]}`}},
		change: &journal.Change{Kind: "configuration"}, takes: takes, apply: func() {},
	})
	return nil
}

// SetVersion is an upgrade of the control plane alone that has already finished and settled.
func (c *Cluster) SetVersion(to minor.Version) error {
	if to <= c.version || !c.service.Offers(to) {
		return invalidParameter("Unsupported Kubernetes minor version update from %s to %s", c.version, to)
	}
	now := c.service.Clock.Now()
	c.previous, c.version, c.movedAt = to-1, to, now
	c.updates = append(c.updates, &Update{
		id: c.service.newID(), kind: "VersionUpdate", params: []param{{"Version", to.String()}}, change: &journal.Change{Started: now.Add(-hopTime), Ended: now},
	})
	return nil
}

// accepting refuses any update, of the cluster or of what it holds, while the control plane is busy.
func (c *Cluster) accepting() error {
	if now := c.service.Clock.Now(); c.busy(now) || now.Before(c.busyUntil) {
		return inUse("Cannot update because cluster %s currently has an update in progress", c.name)
	}
	return nil
}

// VersionUpdate is the body of UpdateClusterVersion.
type VersionUpdate struct {
	Version string
	Force   bool
}

// UpdateVersion starts a hop, up or down.
func (c *Cluster) UpdateVersion(in VersionUpdate, by *journal.Invocation) (*Update, error) {
	if in.Version == "" {
		return nil, invalidParameter("Kubernetes version is required")
	}
	if err := c.accepting(); err != nil {
		return nil, err
	}
	to, err := minor.Parse(in.Version)
	switch {
	case err != nil || !c.service.Offers(to):
		err = invalidParameter("unsupported Kubernetes version %s", in.Version)
	case to == c.version+1:
		err = c.checkUpgrade()
	case to == c.previous && c.version-to == 1 && c.service.Clock.Now().Sub(c.movedAt) <= rollbackWindow:
		err = c.checkDowngrade(to)
	default:
		err = invalidParameter("Unsupported Kubernetes minor version update from %s to %s", c.version, to)
	}
	if err == nil {
		err = c.checkReadiness(to, in.Force)
	}
	if err != nil {
		return nil, err
	}
	return c.hop(to, by, in.Force), nil
}

func (c *Cluster) checkUpgrade() error {
	if !c.service.Unsure[unsure.LaggingNodesBlock] {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.groups)) {
		if c.groups[name].version < c.version {
			return invalidParameter("Nodegroups [%s] must be updated to match cluster version %s before updating cluster version", name, c.version)
		}
	}
	if c.fargate != 0 && c.fargate < c.version {
		return invalidParameter("Kubelet version of Fargate pods must be updated to match cluster version %s before updating cluster version", c.version)
	}
	return nil
}

func (c *Cluster) checkDowngrade(to minor.Version) error {
	if c.service.support(to) == extendedSupport && c.policy != extendedPolicy {
		return invalidParameter("Version %s is in extended support, which needs the EXTENDED upgrade policy", to)
	}
	for _, name := range slices.Sorted(maps.Keys(c.groups)) {
		if c.groups[name].kubelet > to {
			return invalidParameter("Nodegroup %s must be rolled back before the cluster is rolled back to %s", name, to)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.addons)) {
		if !c.service.compatible(name, c.addons[name].Version, to) {
			return invalidParameter("Addon %s must be rolled back before the cluster is rolled back to %s", name, to)
		}
	}
	return nil
}

func (c *Cluster) checkReadiness(to minor.Version, force bool) error {
	category := upgradeReadiness
	if to < c.version {
		category = rollbackReadiness
	}
	busy := false
	for _, a := range c.addons {
		busy = busy || a.running.active()
	}
	for _, g := range c.groups {
		busy = busy || g.running.active()
	}
	switch {
	case busy:
		return inUse("Cannot update because cluster %s currently has an update in progress", c.name)
	case c.zonesWithRoom() < min(2, len(c.subnets)):
		return invalidRequest("Provided subnets need at least %d free IPs in each of two Availability Zones", neededAddresses)
	case to < c.version && c.rollbackUnknown() && !force:
		return wire.Refuse("InvalidStateException", "Cluster has rollback readiness insights in UNKNOWN. Resolve them or use the force flag")
	case c.insightsFail(category) && !force && c.service.Unsure[unsure.InsightsBlock]:
		return wire.Refuse("InvalidStateException", "Cluster has readiness insights in ERROR. Resolve them or use the force flag")
	}
	return nil
}

func (c *Cluster) hop(to minor.Version, by *journal.Invocation, forced bool) *Update {
	kind := "VersionUpdate"
	if to < c.version {
		kind = "VersionRollback"
	}
	return c.start(&c.lifecycle, &Update{
		kind: kind, params: []param{{"Version", to.String()}, {"PlatformVersion", "eks.1"}}, takes: hopTime,
		change: &journal.Change{By: by, Kind: journal.ControlPlane, To: to.String(), Forced: forced},
		apply: func() {
			now := c.service.Clock.Now()
			c.previous, c.version, c.movedAt = c.version, to, now
			c.flapUntil, c.busyUntil, c.reads = now.Add(flapTime), now.Add(settleTime), 0
		},
	})
}

// reportedVersion is stale on every other read just after a hop.
func (c *Cluster) reportedVersion() minor.Version {
	if c.reads++; c.reads%2 == 0 && c.service.Clock.Now().Before(c.flapUntil) {
		return c.previous
	}
	return c.version
}

// Snapshot returns the truth about the cluster.
func (c *Cluster) Snapshot() *journal.Cluster {
	view := &journal.Cluster{
		Version: c.version, Fargate: c.fargate, ScalingGroups: c.service.Scaling.States(c.name),
		Addons: map[string]journal.AddonState{}, Nodegroups: map[string]journal.NodegroupState{},
	}
	if c.service.Clock.Now().Before(c.flapUntil) {
		view.Stale = c.previous
	}
	for name, a := range c.addons {
		view.Addons[name] = journal.AddonState{
			Version: a.Version, Status: c.addonStatus(name), Compatible: c.service.compatible(name, a.Version, c.version),
			Role: a.Role, Configuration: a.Configuration, PodIdentity: a.PodIdentity, Edited: a.Edited,
		}
	}
	for name, g := range c.groups {
		state := journal.NodegroupState{Version: g.version, Kubelet: g.kubelet, Status: c.groupStatus(g), Release: g.release, Rolls: g.rolls, Size: g.size}
		state.MaxUnavailable, state.Marks = g.config.limit(), g.marks()
		if g.template != nil {
			state.TemplateVersion, state.TemplateData = g.templateVersion.Number, g.templateVersion.Data
		}
		view.Nodegroups[name] = state
	}
	return view
}
