// Package autoscaling simulates Auto Scaling groups, whose instances join a cluster as nodes.
package autoscaling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/ami"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/ec2"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/ssm"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// Node is an instance as a cluster sees it.
type Node struct {
	*ec2.Instance
	Cluster string
	Kubelet minor.Version
	Labels  map[string]string
	// Nodegroup is the name of its managed group, or empty.
	Nodegroup string
}

// Kubernetes is where instances join.
type Kubernetes interface {
	Join(Node)
	// Leave removes a node. Outside means that the handler does not answer for it.
	Leave(n Node, outside bool)
	// Open reports whether the node exists and takes pods.
	Open(Node) bool
}

// Service is Auto Scaling in one account and region.
type Service struct {
	Clock      *clock.Clock
	Journal    *journal.Journal
	EC2        *ec2.Service
	SSM        *ssm.Service
	Images     *ami.Catalog
	Pages      wire.PageSize
	Kubernetes Kubernetes
	// Snapshot is the truth about a cluster.
	Snapshot func(cluster string) *journal.Cluster
	// NoCapacity makes every launch fail.
	NoCapacity bool

	groups         []*Group
	configurations map[string]map[string]string
}

// Spec describes a group to create.
type Spec struct {
	Size *int `yaml:"size,omitempty"`
	Min  int  `yaml:"min,omitempty"`
	// Max defaults to twice the size.
	Max int `yaml:"max,omitempty"`
	// LaunchTemplate is a name. Without one, the group gets a template of its own that names Image,
	// or else EKS's oldest image of AMIType for Version.
	LaunchTemplate        string        `yaml:"launchTemplate,omitempty"`
	LaunchTemplateVersion string        `yaml:"launchTemplateVersion,omitempty"`
	Image                 string        `yaml:"image,omitempty"`
	AMIType               string        `yaml:"amiType,omitempty"`
	Version               minor.Version `yaml:"version,omitempty"`
	// Mixed puts the template into a mixed instances policy, with overrides that use these others.
	Mixed               *[]string `yaml:"mixed,omitempty"`
	Weight              int       `yaml:"weight,omitempty"`
	LaunchConfiguration bool      `yaml:"launchConfiguration,omitempty"`
	WarmPool            int       `yaml:"warmPool,omitempty"`
	Protected           bool      `yaml:"protected,omitempty"`
	Suspended           []string  `yaml:"suspended,omitempty"`
	// OverrideImage is the AMI of the first override of a mixed instances policy.
	OverrideImage string `yaml:"overrideImage,omitempty"`
	// InstanceRefresh is the status of the group's last one, which replaces nothing here.
	InstanceRefresh string `yaml:"instanceRefresh,omitempty"`
	// Operator is the service that alone may change the group.
	Operator string `yaml:"operator,omitempty"`
	// OtherTags is how many tags the group has besides the cluster's.
	OtherTags int `yaml:"otherTags,omitempty"`
	// Stack names another stack that the group belongs to.
	Stack         string            `yaml:"stack,omitempty"`
	SecurityGroup string            `yaml:"securityGroup,omitempty"`
	Profile       string            `yaml:"profile,omitempty"`
	Labels        map[string]string `yaml:"labels,omitempty"`

	Taints  []Taint  `yaml:"taints,omitempty"`
	Subnets []string `yaml:"subnets,omitempty"`
	// Instances, if given, are its members at the start.
	Instances []Instance        `yaml:"instances,omitempty"`
	Tags      map[string]string `yaml:"-"`
	// Declared, if set, takes the place of the other fields that say what is launched.
	Declared *Declared `yaml:"launches,omitempty"`
}

// Group is an Auto Scaling group.
type Group struct {
	Spec
	service           *Service
	name, cluster     string
	created           time.Time
	min, max, desired int
	templates         []*reference
	configuration     string
	members           []*member
	lastFailure       string
	deleted, due      bool
	// launches has the calls of LaunchInstances, by token.
	launches map[string]pastLaunch
	// image is set once EKS has rolled the group, and nextZones says where EKS wants its next instances.
	image     *Image
	nextZones []string

	// What others have set, to judge the handler by.
	theirs struct {
		desired, max int
		suspended    []string
	}
	replaced int
}

// reference is a launch template as a group names it.
type reference struct {
	*ec2.LaunchTemplate
	version string
}

// Create creates a group of a cluster, or of none if that is empty. With settled, its instances have been nodes for some time.
func (s *Service) Create(cluster, name string, spec Spec, settled bool) (*Group, error) {
	if s.Group(name) != nil {
		return nil, wire.Refuse("AlreadyExists", "AutoScalingGroup by this name already exists")
	}
	g := &Group{Spec: spec, service: s, name: name, cluster: cluster, created: s.Clock.Now(), min: spec.Min, desired: *cmp.Or(spec.Size, new(3))}
	g.max, g.Weight, g.Suspended = cmp.Or(spec.Max, 2*g.desired, 1), max(spec.Weight, 1), slices.Clone(spec.Suspended)
	g.theirs.desired, g.theirs.max, g.theirs.suspended = g.desired, g.max, spec.Suspended
	g.Tags = map[string]string{}
	g.launches = map[string]pastLaunch{}
	if cluster != "" {
		g.Tags["kubernetes.io/cluster/"+cluster] = "owned"
	}
	maps.Copy(g.Tags, spec.Tags)
	for n := range spec.OtherTags {
		g.Tags[fmt.Sprint("other-", n)] = "yes"
	}
	if spec.Stack != "" {
		g.Tags["aws:cloudformation:stack-id"] = wire.ARN("cloudformation", "stack/"+spec.Stack+"/00000000-0000-4000-8000-00000000ffff")
	}
	if len(g.Subnets) == 0 {
		g.Subnets = []string{"subnet-nodes-a", "subnet-nodes-b", "subnet-nodes-c"}
	}
	for _, id := range g.Subnets {
		s.EC2.Subnet(id)
	}
	if err := g.SetLaunch(spec); err != nil {
		return nil, err
	}
	s.groups = append(s.groups, g)
	for _, instance := range spec.Instances {
		if err := g.restore(instance); err != nil {
			return nil, err
		}
	}
	if settled && len(spec.Instances) == 0 {
		g.fill(true)
	}
	g.reconsider()
	return g, nil
}

// SetLaunch changes what the group launches, as its owner would.
func (g *Group) SetLaunch(spec Spec) error {
	if spec.Declared != nil {
		return g.setDeclared(*spec.Declared)
	}
	s := g.service
	g.OverrideImage = spec.OverrideImage
	data := map[string]string{"ImageId": spec.Image, "UserData": "join " + g.cluster, "SecurityGroup": spec.SecurityGroup, "IamInstanceProfile": spec.Profile}
	maps.DeleteFunc(data, func(_, value string) bool { return value == "" })
	if spec.LaunchTemplate == "" && spec.Image == "" {
		images := s.Images.Releases(cmp.Or(spec.AMIType, "AL2023_x86_64_STANDARD"), spec.Version)
		if len(images) == 0 {
			return fmt.Errorf("EKS has no %s image for %s", spec.AMIType, spec.Version)
		}
		data["ImageId"] = images[0].ID
	}
	if spec.LaunchConfiguration {
		g.configuration = fmt.Sprintf("%s-%d", g.name, len(s.configurations)+1)
		s.CreateConfiguration(g.configuration, data)
		return nil
	}
	if spec.LaunchTemplate == "" {
		t, err := s.EC2.CreateLaunchTemplate(fmt.Sprint(g.name, strings.Repeat("-next", len(g.templates))), data)
		if err != nil {
			return err
		}
		spec.LaunchTemplate = t.Name
	}
	g.templates = nil
	for _, name := range append([]string{spec.LaunchTemplate}, *cmp.Or(spec.Mixed, &[]string{})...) {
		t, err := s.EC2.LaunchTemplate("", name)
		if err != nil {
			return err
		}
		g.templates = append(g.templates, &reference{t, cmp.Or(spec.LaunchTemplateVersion, "1")})
	}
	return nil
}

// Group finds a group, or returns nil.
func (s *Service) Group(name string) *Group {
	if i := slices.IndexFunc(s.groups, func(g *Group) bool { return g.name == name }); i >= 0 {
		return s.groups[i]
	}
	return nil
}

// Name is the group's name.
func (g *Group) Name() string { return g.name }

// Resize is someone else's change of the desired capacity, by a difference. Auto Scaling picks any victims.
func (g *Group) Resize(by int) {
	g.desired, g.theirs.desired = g.desired+by, g.theirs.desired+by
	g.min = min(g.min, g.desired)
	if g.desired > g.max {
		g.max, g.theirs.max = g.desired, g.desired
	}
	g.reconsider()
}

// SetSize is someone else's change of the desired capacity, to a number.
func (g *Group) SetSize(n int) { g.Resize(n - g.desired) }

// Open reports whether any of the group's nodes takes pods.
func (g *Group) Open() bool {
	return slices.ContainsFunc(g.active(), func(m *member) bool { return m.joined && g.service.Kubernetes.Open(m.Node) })
}

// Delete terminates the instances, drained or not, and removes the group.
func (g *Group) Delete() {
	g.deleted = true
	for _, m := range g.active() {
		g.terminate(m, true)
	}
	g.service.groups = slices.DeleteFunc(g.service.groups, func(other *Group) bool { return other == g })
}

// States returns the truth about a cluster's self-managed groups.
func (s *Service) States(cluster string) map[string]journal.ScalingGroupState {
	states := map[string]journal.ScalingGroupState{}
	for _, g := range s.groups {
		if g.cluster != cluster || g.Tags[NodegroupTag] != "" {
			continue
		}
		state := journal.ScalingGroupState{
			Desired: g.desired, Max: g.max, Added: g.desired - g.theirs.desired, Lifted: g.max - g.theirs.max, Replaced: g.replaced, Launch: g.configuration,
		}
		joined := 0
		for _, m := range g.active() {
			if m.joined {
				joined += g.Weight
			}
			state.Lowest, state.Highest = min(cmp.Or(state.Lowest, m.Kubelet), m.Kubelet), max(state.Highest, m.Kubelet)
		}
		state.Joining = joined < g.desired
		if len(g.templates) > 0 {
			data, _ := g.launchData(g.templates[0])
			state.Launch = fmt.Sprintf("%s for %s", g.templates[0].version, s.Images.Kubelet(data.image))
		}
		for key := range g.Tags {
			if strings.HasPrefix(key, "eks-upgrade") {
				state.Marks = append(state.Marks, "tag "+key)
			}
		}
		if !slices.Equal(g.Suspended, g.theirs.suspended) {
			state.Marks = append(state.Marks, fmt.Sprint("suspended processes ", g.Suspended))
		}
		states[g.name] = state
	}
	return states
}
