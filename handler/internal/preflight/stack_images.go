package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// declaredGroup is a group of either kind as the stack declares it, and as it runs.
type declaredGroup struct {
	resource sibling.Resource
	name     string
	managed  bool
	launch   sibling.Launch
	// running is the AMI that it launches now, with the minor of its nodes. Its ID is empty if the group is not known.
	running    cluster.Image
	templateID string
}

func (s *Survey) managedGroup(g sibling.Nodegroup, live cluster.ManagedGroup) declaredGroup {
	group := declaredGroup{resource: g.Resource, name: g.Name, managed: true, launch: g.Launch, templateID: live.Template.ID}
	group.running.Version = cmp.Or(live.Version, s.Cluster.Version)
	if live.Custom() {
		group.running.ID = live.Release // EKS gives a custom AMI as the release.
	}
	return group
}

func (s *Survey) selfManagedGroup(g sibling.ScalingGroup) declaredGroup {
	group := declaredGroup{resource: g.Resource, name: g.Name, launch: g.Launch}
	if live := s.ScalingGroup(g.Name); live != nil && len(live.Launches) > 0 {
		_, highest := live.Versions()
		group.running = live.Launches[0].Image
		group.running.Version = cmp.Or(group.running.Version, highest)
		group.templateID = live.Launches[0].ID
	}
	group.running.Version = cmp.Or(group.running.Version, s.Cluster.Version)
	return group
}

// nextImage is the AMI that the template gives a group. It is zero if the template leaves that to
// EKS or to a launch template that it does not declare.
func (s *Survey) nextImage(ctx context.Context, g declaredGroup) (cluster.Image, error) {
	imageID := g.launch.Image.Value
	err := cmp.Or(g.launch.Image.Unresolved, g.launch.Version.Unresolved)
	if version := g.launch.Version; g.launch.Changed && version.Value != "" && g.templateID != "" {
		var next cluster.TemplateVersion
		next, err = s.Images.TemplateVersion(ctx, cluster.Template{ID: g.templateID, Version: version.Value})
		imageID = next.ImageID
	}
	if err != nil || imageID == "" {
		return cluster.Image{}, err
	}
	return s.findImage(ctx, imageID, g.name)
}

// findImage describes an ImageId of a template.
func (s *Survey) findImage(ctx context.Context, imageID, group string) (cluster.Image, error) {
	if parameter, dynamic := template.SSMReference(imageID); dynamic {
		imageID = image.Alias(parameter)
		if value, pending := s.pendingParameter(parameter); pending {
			imageID = value
		}
	}
	if imageID == "" || strings.Contains(imageID, "{{resolve:") {
		return cluster.Image{}, errors.New("only CloudFormation can resolve its dynamic reference")
	}
	found, err := s.Images.Find(ctx, imageID)
	if err == nil && found.Version == 0 {
		found.Version, err = s.publishedFor(ctx, found.ID, s.StackNodes.Source(group))
	}
	return found, err
}

// publishedFor is the minor for which a group's ImageParameter has a custom AMI, or zero.
func (s *Survey) publishedFor(ctx context.Context, id string, source spec.Source) (minor.Version, error) {
	if !strings.Contains(source.ImageParameter, "{version}") {
		return 0, nil
	}
	for v := max(s.Properties.Version, s.Cluster.Version); v >= s.Cluster.Version-minor.KubeletSkew; v-- {
		published, err := s.Images.FromSource(ctx, cluster.TemplateVersion{}, source, v)
		if cloud.Transient(err) {
			return 0, err
		}
		if err == nil && published.ImageID == id {
			return v, nil
		}
	}
	return 0, nil
}

func (c *siblingCheck) managedImage(ctx context.Context, g sibling.Nodegroup, live cluster.ManagedGroup) {
	group := c.survey.managedGroup(g, live)
	next, ok := c.image(ctx, group)
	editToCome := g.Launch.Changed && !g.Begun
	if ok && live.Name != "" && editToCome {
		c.switchesKind(g, live, next)
	}
}

// switchesKind refuses an edit that gives an EKS image's group an AMI, or takes a custom one's away.
func (c *siblingCheck) switchesKind(g sibling.Nodegroup, live cluster.ManagedGroup, next cluster.Image) {
	known := g.Launch.Declared != nil || g.Launch.Version.Value != ""
	willBeCustom := next.ID != ""
	if known && live.Template.ID != "" && live.Custom() != willBeCustom {
		c.add(g.Resource, finding.NodeImage, finding.Blocker,
			"its launch template gains or loses its ImageId, and EKS cannot switch a group between its own images and a custom AMI",
			"create a new group, and pair the two in Nodes.BlueGreen")
	}
}

// image judges the AMI that the operation may give a group, and returns it if it is known.
func (c *siblingCheck) image(ctx context.Context, g declaredGroup) (next cluster.Image, ok bool) {
	if g.resource.New || g.resource.Done || g.launch.Unchanged {
		return next, false
	}
	next, err := c.survey.nextImage(ctx, g)
	problem, unusable := errors.AsType[*image.Problem](err)
	switch {
	case unusable && g.launch.Changed:
		c.add(g.resource, finding.NodeImage, finding.BlockerIf(!g.resource.Begun), problem.Reason, problem.Fix)
	case unusable:
		c.add(g.resource, finding.NodeImage, finding.NotChecked, problem.Reason+", and it is not known whether the group gets it now", "plan with --stack, or "+problem.Fix)
	case err != nil:
		c.noteFailure(err)
		c.unknown(g.resource, finding.StackRevertsImage, "AMI", errors.New(cloud.Explain(err)))
	case next.ID != "":
		c.reverts(g, next)
		c.runsAhead(g, next)
	}
	return next, err == nil
}

// reverts refuses an edit that puts a group back on an older minor's AMI.
func (c *siblingCheck) reverts(g declaredGroup, next cluster.Image) {
	running := g.running
	if g.resource.Follows(c.nodesResource()) && !c.survey.StackNodes.Excludes(g.name) {
		running.Version = max(running.Version, c.survey.Properties.Version)
	}
	if c.survey.Properties.Version < c.survey.Cluster.Version && c.survey.Work.Downgrade {
		running.Version = min(running.Version, c.survey.Properties.Version)
	}
	// A launch template that still names its AMI of before has not followed what the group was rolled to.
	sameAsBefore := g.launch.Image.Unchanged && g.launch.Image.Value == next.ID
	leftBehind := sameAsBefore && running.ID != "" && next.ID != running.ID
	fix := fmt.Sprintf("give it an AMI for %s in the same edit", running.Version)
	if running.ID != "" && running.Version == g.running.Version {
		fix = "set ImageId to " + running.ID + " in the same edit"
	}

	var problem string
	switch {
	case next.Version != 0 && next.Version < running.Version:
		problem = fmt.Sprintf("from %s back on %s, an AMI for %s", running.Version, next.ID, next.Version)
	case next.Version == 0 && leftBehind:
		problem = fmt.Sprintf("from %s back on %s", running.ID, next.ID)
	case next.Version == 0 && next.ID != running.ID:
		c.add(g.resource, finding.StackRevertsImage, finding.NotChecked,
			fmt.Sprintf("the name of its AMI, %s, does not say which minor that is for", next.ID), fmt.Sprintf("check that it is for %s", max(running.Version, c.survey.Properties.Version)))
		return
	default:
		return
	}
	if g.launch.Changed {
		c.add(g.resource, finding.StackRevertsImage, finding.BlockerIf(!g.resource.Begun), "this edit puts the group "+problem, fix)
		return
	}
	c.add(g.resource, finding.StackRevertsImage, finding.NotChecked,
		"any edit of its launch template would put the group "+problem+", and it is not known whether this is one", "plan with --stack, or "+fix)
}

// runsAhead finds a group that gets its next AMI before the control plane has moved.
func (c *siblingCheck) runsAhead(g declaredGroup, next cluster.Image) {
	controlPlane := c.survey.Cluster.Version
	if g.resource.Follows(c.survey.Self) {
		controlPlane = max(controlPlane, c.survey.Properties.Version)
	}
	if next.Version > controlPlane {
		// An Auto Scaling group launches such a node only if it grows meanwhile.
		c.add(g.resource, finding.KubeletSkew, finding.BlockerIf(g.managed && !g.resource.Begun),
			fmt.Sprintf("it gets %s, an AMI for %s, while the control plane may still run %s", next.ID, next.Version, controlPlane),
			"build its ImageId from CurrentVersion of a resource with Scope ControlPlane, as docs/adopting.md shows")
	}
}

// scalingGroup also finds the UpdatePolicy that terminates instances without draining them.
func (c *siblingCheck) scalingGroup(ctx context.Context, g sibling.ScalingGroup) {
	group := c.survey.selfManagedGroup(g)
	next, _ := c.image(ctx, group)
	if g.PolicyUnresolved != nil {
		c.unknown(g.Resource, finding.StackRollsGroup, "UpdatePolicy", g.PolicyUnresolved)
	}
	if g.Replaces == "" {
		return
	}
	bothKnown := next.ID != "" && group.running.ID != ""
	otherImage := next.Version > group.running.Version || (bothKnown && next.ID != group.running.ID)
	likelyChanges := !g.Launch.Unchanged && (g.Launch.FollowsVersion || otherImage)
	changes := g.Launch.Changed || likelyChanges
	stillToCome := !g.New && !g.Begun && !g.Done
	raised := c.survey.Properties.Version > c.survey.Cluster.Version
	c.add(g.Resource, finding.StackRollsGroup, finding.BlockerIf(changes && stillToCome && raised),
		fmt.Sprintf("its UpdatePolicy %s terminates nodes without draining them when its launch template changes", g.Replaces), "remove the UpdatePolicy in a deploy of its own")
}
