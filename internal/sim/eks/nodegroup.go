package eks

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/ami"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/ec2"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/unsure"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

const customAMI = "CUSTOM"

// NodegroupSpec describes a managed group to create.
type NodegroupSpec struct {
	Version       minor.Version `yaml:"version,omitempty"`
	AMIType       string        `yaml:"amiType,omitempty"`
	Release       string        `yaml:"release,omitempty"`
	Size          *int          `yaml:"size,omitempty"`
	InstanceTypes []string      `yaml:"instanceTypes,omitempty"`
	// MaxUnavailable is 1, unless it or MaxUnavailablePercentage is given.
	MaxUnavailable           int               `yaml:"maxUnavailable,omitempty"`
	MaxUnavailablePercentage int               `yaml:"maxUnavailablePercentage,omitempty"`
	UpdateStrategy           string            `yaml:"updateStrategy,omitempty"`
	Tags                     map[string]string `yaml:"tags,omitempty"`
	// Subnets default to the cluster's.
	Subnets []string            `yaml:"subnets,omitempty"`
	Labels  map[string]string   `yaml:"labels,omitempty"`
	Taints  []autoscaling.Taint `yaml:"taints,omitempty"`
	// Instances, if given, are its nodes at the start.
	Instances []autoscaling.Instance `yaml:"instances,omitempty"`
	// LaunchTemplate is a name. A template that holds an ImageId makes the group CUSTOM.
	LaunchTemplate        string `yaml:"launchTemplate,omitempty"`
	LaunchTemplateVersion string `yaml:"launchTemplateVersion,omitempty"`
	// Issue is the code of a health issue, which makes the group DEGRADED.
	Issue       string        `yaml:"issue,omitempty"`
	Role        string        `yaml:"role,omitempty"`
	CreatingFor time.Duration `yaml:"creatingFor,omitempty"`
}

type nodegroup struct {
	lifecycle
	nodes
	amiType       string
	template      *ec2.LaunchTemplate
	size          int
	tags          map[string]string
	issue, role   string
	instanceTypes []string
	machines      *autoscaling.Group
	rolls         int
	// stuck is a status in which EKS answers every update with 409, or empty.
	stuck string
	// theirConfig is the last that others have set, to judge the handler by.
	config, theirConfig UpdateConfig
}

func (g *nodegroup) maxSize() int { return max(2*g.size, 1) }

// nodes is what a group's instances run. They are replaced whenever it changes.
type nodes struct {
	version         minor.Version
	kubelet         minor.Version
	release         string
	templateVersion *ec2.Version
}

// CreateNodegroup creates a managed group.
func (c *Cluster) CreateNodegroup(name string, spec NodegroupSpec) (err error) {
	s, now := c.service, c.service.Clock.Now()
	if c.groups[name] != nil {
		return inUse("NodeGroup already exists with name %s and cluster name %s", name, c.name)
	}
	g := &nodegroup{
		lifecycle: lifecycle{arn: wire.ARN("eks", "nodegroup/"+c.name+"/"+name+"/"+s.newID()), created: now, ready: now.Add(spec.CreatingFor)},
		amiType:   cmp.Or(spec.AMIType, "AL2023_x86_64_STANDARD"), size: 2, issue: spec.Issue, role: spec.Role,
	}
	g.instanceTypes = spec.InstanceTypes
	if spec.Size != nil {
		g.size = *spec.Size
	}
	g.tags = map[string]string{}
	maps.Copy(g.tags, spec.Tags)
	g.config = spec.updateConfig()
	g.theirConfig = g.config
	// A spec has no maximum size to hold the number against.
	if err := g.config.check(mostUnavailable); err != nil {
		return err
	}
	if spec.LaunchTemplate != "" {
		if g.template, err = s.EC2.LaunchTemplate("", spec.LaunchTemplate); err != nil {
			return err
		}
		if g.templateVersion, err = g.template.Version(cmp.Or(spec.LaunchTemplateVersion, "$Default")); err != nil {
			return err
		}
		if g.templateVersion.Data["ImageId"] != "" {
			g.amiType = customAMI
		}
	}
	if g.nodes, err = c.resolveNodes(g.amiType, cmp.Or(spec.Version, c.version), spec.Release, g.templateVersion); err != nil {
		return err
	}
	c.groups[name] = g
	return c.startMachines(name, g, spec)
}

// DeleteNodegroup has a group be DELETING for a while and then gone.
func (c *Cluster) DeleteNodegroup(name string, takes time.Duration) error {
	g, err := c.nodegroup(name)
	if err == nil {
		c.retire(&g.lifecycle, takes, func() {
			g.machines.Delete()
			delete(c.groups, name)
		})
	}
	return err
}

// FailNodegroup leaves a group in a status in which it takes no update, with none running.
func (c *Cluster) FailNodegroup(name, status string) error {
	if known := []string{"CREATE_FAILED", "DELETE_FAILED", "DEGRADED"}; !slices.Contains(known, status) {
		return invalidParameter("The status of a failed node group is one of %v, not %q", known, status)
	}
	g, err := c.nodegroup(name)
	if err == nil {
		g.stuck = status
	}
	return err
}

func (c *Cluster) nodegroup(name string) (*nodegroup, error) {
	if g := c.groups[name]; g != nil {
		return g, nil
	}
	return nil, notFound("No node group found for name: %s.", name)
}

// groupStatus shows nothing of a failed update.
func (c *Cluster) groupStatus(g *nodegroup) string {
	if g.stuck != "" && !g.deleting {
		return g.stuck
	}
	if g.issue != "" {
		return cmp.Or(g.transition(c.service.Clock.Now()), "DEGRADED")
	}
	return cmp.Or(g.transition(c.service.Clock.Now()), "ACTIVE")
}

// resolveNodes picks the image. EKS cannot see into a custom one, and reports whatever minor it assumes.
func (c *Cluster) resolveNodes(amiType string, v minor.Version, release string, template *ec2.Version) (nodes, error) {
	if v > c.version {
		return nodes{}, invalidParameter("Nodegroup Kubernetes version %s cannot be newer than cluster Kubernetes version %s", v, c.version)
	}
	image := ""
	if template != nil {
		image = template.Data["ImageId"]
	}
	if (image != "") != (amiType == customAMI) {
		return nodes{}, invalidParameter("The launch template must specify an image id if, and only if, the node group's AMI type is CUSTOM")
	}
	if image != "" {
		return nodes{v, cmp.Or(c.service.Images.Kubelet(image), v), image, template}, nil
	}
	c.service.Images.AssumeRelease(amiType, v, release)
	images := c.service.Images.Releases(amiType, v)
	if len(images) == 0 {
		return nodes{}, invalidParameter("AMI Type %s is not supported for kubernetes version %s", amiType, v)
	}
	release = cmp.Or(release, images[len(images)-1].Release)
	if c.releaseIndex(amiType, v, release) < 0 {
		return nodes{}, invalidParameter("Requested release version %s is not valid for kubernetes version %s.", release, v)
	}
	return nodes{v, v, release, template}, nil
}

func (c *Cluster) releaseIndex(amiType string, v minor.Version, release string) int {
	return slices.IndexFunc(c.service.Images.Releases(amiType, v), func(image ami.Image) bool { return image.Release == release })
}

// NodegroupUpdate is the body of UpdateNodegroupVersion.
type NodegroupUpdate struct {
	Version        string
	ReleaseVersion string
	LaunchTemplate *TemplateRef
	Force          bool
}

// TemplateRef names a version of a launch template.
type TemplateRef struct{ ID, Name, Version string }

// UpdateNodegroup starts an update, which replaces every node unless nothing about them changes.
func (c *Cluster) UpdateNodegroup(name string, in NodegroupUpdate, by *journal.Invocation) (*Update, error) {
	g, err := c.idleNodegroup(name)
	if err != nil {
		return nil, err
	}
	next, err := c.nextNodes(g, in)
	if err != nil {
		return nil, err
	}
	u := &Update{
		kind: "VersionUpdate", takes: time.Minute, apply: func() {},
		params: []param{{"Version", next.version.String()}, {"ReleaseVersion", next.release}},
	}
	to := []string{next.version.String(), next.release}
	if g.template != nil {
		number := strconv.Itoa(next.templateVersion.Number)
		u.params = append(u.params, param{"LaunchTemplateName", g.template.Name}, param{"LaunchTemplateVersion", number})
		to = append(to, "template", number)
	}
	u.change = &journal.Change{By: by, Kind: journal.Nodegroup, Name: name, To: strings.Join(to, " "), Forced: in.Force}
	if !next.starts() {
		u.code = nodeCreationFailure
	}
	// A roll finds out which nodes it cannot drain. A failure that is only scripted names the oldest.
	u.nodes = hostnames(g.machines.Nodes())
	u.nodes = u.nodes[:min(len(u.nodes), 1)]
	if next != g.nodes {
		c.planReplacement(u, name, g, next)
	}
	return c.start(&g.lifecycle, u), nil
}

func (c *Cluster) planReplacement(u *Update, name string, g *nodegroup, next nodes) {
	if g.size > 0 {
		u.roll = c.newRoll(name, g, next, u.change.Forced)
	}
	parallel := g.config.parallel(g.size)
	u.takes += nodeTime * time.Duration((g.size+parallel-1)/parallel)
	u.apply = func() {
		g.nodes = next
		g.rolls++
		if u.roll == nil {
			g.machines.SetImage(c.image(g.amiType, next))
			g.machines.Swap()
		}
	}
}

func (c *Cluster) nextNodes(g *nodegroup, in NodegroupUpdate) (nodes, error) {
	template, err := c.nextTemplate(g, in.LaunchTemplate)
	if err != nil {
		return nodes{}, err
	}
	if g.amiType == customAMI {
		if in.Version != "" || in.ReleaseVersion != "" || in.LaunchTemplate == nil {
			return nodes{}, invalidParameter("A node group with a custom AMI takes a launch template, and neither kubernetesVersion nor releaseVersion")
		}
		return c.resolveNodes(customAMI, c.version, "", template)
	}
	v := c.version
	if in.Version != "" {
		if v, err = minor.Parse(in.Version); err != nil {
			return nodes{}, invalidParameter("unsupported Kubernetes version %s", in.Version)
		}
	}
	next, err := c.resolveNodes(g.amiType, v, in.ReleaseVersion, template)
	back := v < g.version || v == g.version && c.releaseIndex(g.amiType, v, next.release) < c.releaseIndex(g.amiType, v, g.release)
	switch {
	case err != nil:
		return nodes{}, err
	case back && (v < g.version-1 || !c.service.Unsure[unsure.NodegroupsRollBack]):
		return nodes{}, invalidParameter("You cannot roll back a node group to an earlier Kubernetes version or AMI version")
	case v > g.version && v != c.version:
		return nodes{}, invalidParameter("Requested Nodegroup Kubernetes version %s is invalid. Allowed versions are %s and %s", v, g.version, c.version)
	}
	return next, nil
}

func (c *Cluster) nextTemplate(g *nodegroup, ref *TemplateRef) (*ec2.Version, error) {
	if ref == nil {
		return g.templateVersion, nil
	}
	t, err := c.service.EC2.LaunchTemplate(ref.ID, ref.Name)
	if err != nil {
		return nil, invalidParameter("%v", err)
	}
	if t != g.template {
		return nil, invalidParameter("The launch template must be the one that the node group was created with")
	}
	version, err := t.Version(cmp.Or(ref.Version, "$Default"))
	if err != nil {
		return nil, invalidParameter("%v", err)
	}
	if version.Data["IamInstanceProfile"] != g.templateVersion.Data["IamInstanceProfile"] && version.Data["IamInstanceProfile"] != "" {
		return nil, invalidParameter("The launch template must not specify an IAM instance profile")
	}
	return version, nil
}
