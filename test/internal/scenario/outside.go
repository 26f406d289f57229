package scenario

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/test/internal/eks"
	"github.com/eks-upgrade/eks-upgrade/test/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/test/internal/world"
)

// defaultName is that of a scenario's cluster and of its stack.
const defaultName = "shop"

// Outside is what AWS and other people do. Its parts take effect in the order of the fields.
type Outside struct {
	// Images gives the kubelet in each custom AMI.
	Images     map[string]minor.Version `yaml:"images"`
	Parameters map[string]string        `yaml:"parameters"`
	// LaunchTemplates creates templates, or adds a version to those that exist.
	LaunchTemplates map[string]map[string]string `yaml:"launchTemplates"`
	PublishImages   []minor.Version              `yaml:"publishImages"`
	PublishAddons   map[string]eks.AddonRelease  `yaml:"publishAddons"`
	LoseRecords     bool                         `yaml:"loseRecords"`

	DeleteCluster bool             `yaml:"deleteCluster"`
	Cluster       *eks.ClusterSpec `yaml:"cluster"`
	ClusterChange `yaml:",inline"`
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
}

func (o *Outside) apply(w *world.World) error {
	var errs []error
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
	if o.LoseRecords {
		w.DynamoDB.Empty()
	}
	if c, err := w.EKS.Cluster(defaultName); err == nil && o.DeleteCluster {
		c.Delete()
	}
	if o.Cluster != nil {
		spec := *o.Cluster
		spec.Name = cmp.Or(spec.Name, defaultName)
		_, err := w.EKS.CreateCluster(spec)
		errs = append(errs, err)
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
	if o.FreeAddresses != nil {
		c.SetFreeAddresses(*o.FreeAddresses)
	}
	return errors.Join(errs...)
}
