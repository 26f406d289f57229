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

// defaultName is that of a scenario's cluster and of its stack.
const defaultName = "shop"

// Outside is what AWS and other people do. Its parts take effect in the order of the fields.
type Outside struct {
	// Limits replaces the account's rate limits and latencies. There are none at first.
	Limits *gateway.Limits `yaml:"limits"`
	// Images gives the kubelet in each custom AMI.
	Images     map[string]minor.Version `yaml:"images"`
	Parameters map[string]string        `yaml:"parameters"`
	// LaunchTemplates creates templates, or adds a version to those that exist.
	LaunchTemplates map[string]map[string]string `yaml:"launchTemplates"`
	PublishImages   []minor.Version              `yaml:"publishImages"`
	PublishAddons   map[string]eks.AddonRelease  `yaml:"publishAddons"`
	LoseRecords     bool                         `yaml:"loseRecords"`
	// BrokenImages is a minor whose images never join. Mended ends that, and NoCapacity.
	BrokenImages minor.Version     `yaml:"brokenImages"`
	NoCapacity   bool              `yaml:"noCapacity"`
	Mended       bool              `yaml:"mended"`
	Alarms       map[string]string `yaml:"alarms"`
	// PrivateImages is a minor whose images Amazon makes private.
	PrivateImages minor.Version `yaml:"privateImages"`
	// Admit gives, for a security group, the others whose traffic it lets in.
	Admit map[string][]string `yaml:"admit"`
	// Subnets gives free addresses.
	Subnets       map[string]int `yaml:"subnets"`
	DeleteSubnets []string       `yaml:"deleteSubnets"`

	DeleteCluster bool             `yaml:"deleteCluster"`
	Cluster       *eks.ClusterSpec `yaml:"cluster"`
	ClusterChange `yaml:",inline"`
	Person        `yaml:",inline"`
}

// changesAccount reports whether there is more to it than what a person asks of the handler.
func (o Outside) changesAccount() bool {
	o.Person = Person{}
	return !isZero(o)
}

func (o *Outside) play(p *clock.Process, w *world.World) error {
	if err := o.apply(w); err != nil {
		return err
	}
	return o.act(p, w)
}

// ClusterChange is what others do to the scenario's cluster.
type ClusterChange struct {
	// Upgraded is a version that the control plane has reached, and StartHop one that it sets out for.
	Upgraded         minor.Version                `yaml:"upgraded"`
	StartHop         minor.Version                `yaml:"startHop"`
	Reconfigure      time.Duration                `yaml:"reconfigure"`
	HiddenUpdate     time.Duration                `yaml:"hiddenUpdate"`
	AddAddons        map[string]eks.AddonSpec     `yaml:"addAddons"`
	AddNodegroups    map[string]eks.NodegroupSpec `yaml:"addNodegroups"`
	DeleteAddons     []string                     `yaml:"deleteAddons"`
	DeleteNodegroups []string                     `yaml:"deleteNodegroups"`
	RollNodegroups   []string                     `yaml:"rollNodegroups"`
	FreeAddresses    *int                         `yaml:"freeAddresses"`
	Insights         *[]eks.Insight               `yaml:"insights"`
	// FailNodegroups gives managed groups a status in which they take no update.
	FailNodegroups map[string]string `yaml:"failNodegroups"`
	// Access gives the handler an access entry, or takes it away. NodeRoles get one each.
	Access    *bool    `yaml:"access"`
	NodeRoles []string `yaml:"nodeRoles"`

	AddScalingGroups map[string]autoscaling.Spec `yaml:"addScalingGroups"`
	// Scale changes the desired capacity of self-managed groups by a difference.
	Scale               map[string]int              `yaml:"scale"`
	Relaunch            map[string]autoscaling.Spec `yaml:"relaunch"`
	Interrupt           []string                    `yaml:"interrupt"`
	DeleteScalingGroups []string                    `yaml:"deleteScalingGroups"`
}

func (o *Outside) apply(w *world.World) error {
	var errs []error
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
	if c, err := w.EKS.Cluster(defaultName); err == nil && o.DeleteCluster {
		c.Delete()
	}
	if o.Cluster != nil {
		spec := *o.Cluster
		spec.Name = cmp.Or(spec.Name, defaultName)
		c, err := w.EKS.CreateCluster(spec)
		if errs = append(errs, err); err == nil {
			setAccess(w, c, spec.Access)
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
	return errors.Join(errs...)
}

func (o ClusterChange) apply(w *world.World) error {
	const deletionTime = 2 * time.Minute
	c, err := w.EKS.Cluster(defaultName)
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
		setAccess(w, c, *o.Access)
	}
	for _, role := range o.NodeRoles {
		c.Access[role] = eks.AccessEntry{Type: "EC2_LINUX"}
	}
	return errors.Join(append(errs, c.AddScalingGroups(o.AddScalingGroups), o.changeScalingGroups(w))...)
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
