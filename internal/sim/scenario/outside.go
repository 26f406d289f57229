package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// defaultName is that of a scenario's stack, and of its cluster unless it has a name.
const defaultName = "shop"

// site is a world, and the name of the cluster that a scenario is about.
type site struct {
	*world.World
	cluster string
}

// Outside is what AWS and other people do. Its parts take effect in the order of the fields.
type Outside struct {
	// Limits replaces the account's rate limits and latencies. There are none at first.
	Limits   *gateway.Limits `yaml:"limits,omitempty"`
	Recorded `yaml:",inline"`
	// Images gives the kubelet in each custom AMI.
	Images     map[string]minor.Version `yaml:"images,omitempty"`
	Parameters map[string]string        `yaml:"parameters,omitempty"`
	// LaunchTemplates creates templates, or adds a version to those that exist.
	LaunchTemplates map[string]map[string]string `yaml:"launchTemplates,omitempty"`
	PublishImages   []minor.Version              `yaml:"publishImages,omitempty"`
	PublishAddons   map[string]eks.AddonRelease  `yaml:"publishAddons,omitempty"`
	LoseRecords     bool                         `yaml:"loseRecords,omitempty"`
	// BrokenImages is a minor whose images never join. Mended ends that, NoCapacity and BrokenPods.
	BrokenImages minor.Version     `yaml:"brokenImages,omitempty"`
	NoCapacity   bool              `yaml:"noCapacity,omitempty"`
	Mended       bool              `yaml:"mended,omitempty"`
	Alarms       map[string]string `yaml:"alarms,omitempty"`
	// PrivateImages is a minor whose images Amazon makes private.
	PrivateImages minor.Version `yaml:"privateImages,omitempty"`
	// Admit gives, for a security group, the others whose traffic it lets in.
	Admit map[string][]string `yaml:"admit,omitempty"`
	// Subnets gives free addresses.
	Subnets       map[string]int `yaml:"subnets,omitempty"`
	DeleteSubnets []string       `yaml:"deleteSubnets,omitempty"`

	DeleteCluster bool             `yaml:"deleteCluster,omitempty"`
	Cluster       *eks.ClusterSpec `yaml:"cluster,omitempty"`
	ClusterChange `yaml:",inline"`
	Workloads     `yaml:",inline"`
	Person        `yaml:",inline"`
}

// changesAccount reports whether there is more to it than what a person asks of the handler.
func (o Outside) changesAccount() bool {
	o.Person = Person{}
	return !isZero(o)
}

func (o *Outside) play(p *clock.Process, w site) error {
	if err := o.apply(w); err != nil {
		return err
	}
	if workloads, runsPods := w.Kubernetes.(world.Workloads); runsPods && (o.Cluster != nil || len(o.Manifests) > 0) {
		if err := workloads.AwaitPods(p); err != nil {
			return err
		}
	}
	return o.act(p, w)
}

// ClusterChange is what others do to the scenario's cluster.
type ClusterChange struct {
	// Upgraded is a version that the control plane has reached, and StartHop one that it sets out for.
	Upgraded         minor.Version                `yaml:"upgraded,omitempty"`
	StartHop         minor.Version                `yaml:"startHop,omitempty"`
	Reconfigure      time.Duration                `yaml:"reconfigure,omitempty"`
	HiddenUpdate     time.Duration                `yaml:"hiddenUpdate,omitempty"`
	AddAddons        map[string]eks.AddonSpec     `yaml:"addAddons,omitempty"`
	AddNodegroups    map[string]eks.NodegroupSpec `yaml:"addNodegroups,omitempty"`
	DeleteAddons     []string                     `yaml:"deleteAddons,omitempty"`
	DeleteNodegroups []string                     `yaml:"deleteNodegroups,omitempty"`
	RollNodegroups   []string                     `yaml:"rollNodegroups,omitempty"`
	FreeAddresses    *int                         `yaml:"freeAddresses,omitempty"`
	Insights         *[]eks.Insight               `yaml:"insights,omitempty"`
	// FailNodegroups gives managed groups a status in which they take no update.
	FailNodegroups map[string]string `yaml:"failNodegroups,omitempty"`
	// MaxUnavailable sets that of managed groups.
	MaxUnavailable map[string]int `yaml:"maxUnavailable,omitempty"`
	// Access gives the handler an access entry, or takes it away. NodeRoles get one each.
	Access    *bool    `yaml:"access,omitempty"`
	NodeRoles []string `yaml:"nodeRoles,omitempty"`

	AddScalingGroups map[string]autoscaling.Spec `yaml:"addScalingGroups,omitempty"`
	// Scale changes the desired capacity of self-managed groups by a difference.
	Scale               map[string]int              `yaml:"scale,omitempty"`
	Relaunch            map[string]autoscaling.Spec `yaml:"relaunch,omitempty"`
	Interrupt           []string                    `yaml:"interrupt,omitempty"`
	DeleteScalingGroups []string                    `yaml:"deleteScalingGroups,omitempty"`
}

func (o *Outside) apply(w site) error {
	errs := []error{o.Recorded.apply(w.World)}
	if o.Limits != nil {
		w.Gateway.Limit(*o.Limits)
	}
	for id, kubelet := range o.Images {
		w.Images.Register(id, kubelet)
	}
	for name, value := range o.Parameters {
		w.SSM.Put(name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(o.LaunchTemplates)) {
		t, err := w.EC2.LaunchTemplate("", name)
		if err == nil {
			w.EC2.AddVersion(t, o.LaunchTemplates[name])
		} else {
			_, err = w.EC2.CreateLaunchTemplate(name, o.LaunchTemplates[name])
		}
		errs = append(errs, err)
	}
	for _, v := range o.PublishImages {
		w.Images.Publish(v)
	}
	for name, release := range o.PublishAddons {
		errs = append(errs, w.EKS.PublishAddon(name, release))
	}
	if o.Mended || o.BrokenImages != 0 || o.NoCapacity {
		w.Images.BrokenFor, w.Scaling.NoCapacity = o.BrokenImages, o.NoCapacity
	}
	w.Images.PrivateFor = cmp.Or(o.PrivateImages, w.Images.PrivateFor)
	maps.Copy(w.Alarms, o.Alarms)
	for id, from := range o.Admit {
		w.EC2.Admit(id, from)
	}
	if o.LoseRecords {
		w.DynamoDB.Empty()
		w.Journal.Add(journal.RecordsLost{})
	}
	if c, err := w.EKS.Cluster(w.cluster); err == nil && o.DeleteCluster {
		c.Delete()
	}
	if o.Cluster != nil {
		spec := *o.Cluster
		spec.Name = cmp.Or(spec.Name, w.cluster)
		c, err := w.EKS.CreateCluster(spec)
		if errs = append(errs, err); err == nil {
			setAccess(w.World, c, spec.Access)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(o.Subnets)) {
		w.EC2.Subnet(id).FreeAddresses = o.Subnets[id]
	}
	for _, id := range o.DeleteSubnets {
		w.EC2.DeleteSubnet(id)
	}
	if !isZero(o.ClusterChange) {
		errs = append(errs, o.ClusterChange.apply(w))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return o.Workloads.apply(w.World, o.Mended)
}

func (o ClusterChange) apply(w site) error {
	const deletionTime = 2 * time.Minute
	c, err := w.EKS.Cluster(w.cluster)
	if err != nil {
		return err
	}
	var errs []error
	if o.Upgraded != 0 {
		errs = append(errs, c.SetVersion(o.Upgraded))
	}
	if o.StartHop != 0 {
		_, err := c.UpdateVersion(eks.VersionUpdate{Version: o.StartHop.String()}, nil)
		errs = append(errs, err)
	}
	if o.Reconfigure > 0 {
		errs = append(errs, c.Reconfigure(o.Reconfigure))
	}
	if o.HiddenUpdate > 0 {
		c.Occupy(o.HiddenUpdate)
	}
	errs = append(errs, c.Add(o.AddAddons, o.AddNodegroups))
	for _, name := range o.DeleteAddons {
		errs = append(errs, c.DeleteAddon(name, 0))
	}
	for _, name := range o.DeleteNodegroups {
		errs = append(errs, c.DeleteNodegroup(name, deletionTime))
	}
	for _, name := range o.RollNodegroups {
		_, err := c.UpdateNodegroup(name, eks.NodegroupUpdate{}, nil)
		errs = append(errs, err)
	}
	for _, name := range slices.Sorted(maps.Keys(o.MaxUnavailable)) {
		_, err := c.ConfigureNodegroup(name, eks.UpdateConfig{MaxUnavailable: new(o.MaxUnavailable[name])}, nil)
		errs = append(errs, err)
	}
	for name, status := range o.FailNodegroups {
		errs = append(errs, c.FailNodegroup(name, status))
	}
	if o.FreeAddresses != nil {
		c.SetFreeAddresses(*o.FreeAddresses)
	}
	if o.Insights != nil {
		c.Insights = slices.Clone(*o.Insights)
	}
	if o.Access != nil {
		setAccess(w.World, c, *o.Access)
	}
	for _, role := range o.NodeRoles {
		c.Access[role] = eks.AccessEntry{Type: "EC2_LINUX"}
	}
	return errors.Join(append(errs, c.AddScalingGroups(o.AddScalingGroups), o.changeScalingGroups(w.World))...)
}

func setAccess(w *world.World, c *eks.Cluster, given bool) {
	role := w.Outputs.Text("ExecutionRoleArn")
	if delete(c.Access, role); given {
		c.Access[role] = eks.AccessEntry{Username: "eks-upgrade", Groups: []string{"eks-upgrade"}}
	}
}

func (o ClusterChange) changeScalingGroups(w *world.World) error {
	named := slices.Concat(slices.Collect(maps.Keys(o.Scale)), slices.Collect(maps.Keys(o.Relaunch)), o.Interrupt, o.DeleteScalingGroups)
	for _, name := range named {
		if w.Scaling.Group(name) == nil {
			return fmt.Errorf("there is no Auto Scaling group %s", name)
		}
	}
	for name, by := range o.Scale {
		w.Scaling.Group(name).Resize(by)
	}
	for name, spec := range o.Relaunch {
		if err := w.Scaling.Group(name).SetLaunch(spec); err != nil {
			return err
		}
	}
	for _, name := range o.Interrupt {
		w.Scaling.Group(name).Interrupt()
	}
	for _, name := range o.DeleteScalingGroups {
		w.Scaling.Group(name).Delete()
	}
	return nil
}
