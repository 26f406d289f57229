// Package resolve chooses the image or launch template version that each group is rolled to. It only reads.
package resolve

import (
	"context"
	"errors"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// giveSource is the fix for a group whose next image only the user knows.
const giveSource = "give its ImageId, ImageParameter or LaunchTemplateVersion in Nodes.Groups, or list it in Nodes.Exclude"

// Resolver chooses the targets of groups.
type Resolver struct {
	Images image.Client
	// StackOwns reports whether the resource's own stack declares a launch template.
	StackOwns func(ctx context.Context, templateID string) (bool, error)
	// Reread follows the user's sources again for the groups that have a target, as a new run must.
	Reread bool
}

// Targets is the input's targets, with one for each group that needs one. A group for which there is
// none has a finding. After an error, the targets are those chosen so far.
func (r Resolver) Targets(ctx context.Context, in plan.Input) (plan.Targets, finding.List, error) {
	rolls := plan.Rolls(in)
	in.Targets = in.Targets.Clone()
	var missing finding.List
	for _, roll := range rolls {
		choose := r.chooseManaged
		if roll.Kind == plan.ScalingGroup {
			choose = r.chooseSelfManaged
		}
		err := choose(ctx, in, roll)
		if problem, ok := errors.AsType[*image.Problem](err); ok {
			missing.Add(finding.NodeImage, finding.Blocker, roll.String(), problem.Reason, problem.Fix)
		} else if err != nil {
			return in.Targets, nil, err
		}
	}
	return in.Targets, missing, nil
}

func (r Resolver) chooseManaged(ctx context.Context, in plan.Input, roll plan.Roll) error {
	g := in.Group(roll.Name)
	source := in.Properties.Nodes.Source(roll.Name)
	old := in.Targets.Group(g, roll.To, in.Properties.Nodes)
	if old != nil {
		if !r.rereads(roll, source, old.Done) {
			return nil
		}
		moved, err := r.sourceMoved(ctx, g.Template.ID, source, roll, old.ImageID, old.TemplateVersion)
		if err != nil || !moved {
			return err
		}
	}
	if g.Custom() && onlyLastImage(in, roll) {
		return noImageOnTheWay(roll)
	}
	newest := in.Work.Refresh || (old != nil && old.Newest)
	target, err := r.managed(ctx, g, roll, source, newest)
	if err != nil {
		return err
	}
	if old != nil && !old.Done {
		target.Release = old.Release // Only the user's source has changed.
	}
	in.Targets.Groups[plan.Key(g.Name, roll.To)] = &target
	return nil
}

func (r Resolver) chooseSelfManaged(ctx context.Context, in plan.Input, roll plan.Roll) error {
	g := in.ScalingGroup(roll.Name)
	source := in.Properties.Nodes.Source(roll.Name)
	old := in.Targets.ScalingGroup(g, roll.To, in.Properties.Nodes)
	if old != nil {
		if !r.rereads(roll, source, old.Done) || len(g.Launches) != 1 {
			return nil
		}
		templateID := g.Launches[0].ID
		moved, err := r.sourceMoved(ctx, templateID, source, roll, old.Images[templateID], old.TemplateVersion)
		if err != nil || !moved {
			return err
		}
	}
	if onlyLastImage(in, roll) {
		return noImageOnTheWay(roll)
	}
	newSource := in.Work.NamesGroup(g.Name) && source != spec.Source{}
	target, err := r.selfManaged(ctx, g, goal{
		Version: roll.To,
		Source:  source,
		Newest:  in.Work.Refresh,
		Exact:   in.Work.Refresh || newSource || old != nil,
		Ahead:   roll.To != in.Cluster.Version,
	})
	if err == nil {
		in.Targets.Scaling[plan.Key(g.Name, roll.To)] = &target
	}
	return err
}

// rereads reports whether a target's source is read again. After a finished roll it is read again
// only if the kubelets show that the image was for the wrong minor.
func (r Resolver) rereads(roll plan.Roll, source spec.Source, done bool) bool {
	canMove := source.ImageParameter != "" || source.LaunchTemplateVersion == cluster.Latest || source.LaunchTemplateVersion == cluster.Default
	wrongNodes := roll.Lowest != 0 && (roll.Lowest != roll.To || roll.Highest != roll.To)
	return r.Reread && canMove && (!done || wrongNodes)
}

// sourceMoved reports whether a source now leads to another AMI or launch template version than a target's.
func (r Resolver) sourceMoved(ctx context.Context, templateID string, source spec.Source, roll plan.Roll, imageID, version string) (bool, error) {
	if source.LaunchTemplateVersion != "" {
		now, err := r.Images.TemplateVersion(ctx, cluster.Template{ID: templateID, Version: source.LaunchTemplateVersion})
		return now.Version != version, err
	}
	now, err := r.Images.FromSource(ctx, cluster.TemplateVersion{}, source, roll.To)
	return now.ImageID != imageID, err
}

// onlyLastImage reports whether the user's source has no image for a roll to a minor before Version.
func onlyLastImage(in plan.Input, roll plan.Roll) bool {
	source := in.Properties.Nodes.Source(roll.Name)
	return roll.To < in.Properties.Version && source != spec.Source{} && source.ImageParameter == ""
}

// noImageOnTheWay is the problem of such a roll.
func noImageOnTheWay(roll plan.Roll) error {
	return &image.Problem{
		Reason: "it has to stop at " + roll.To.String() + " on the way, and only its last image is given",
		Fix:    "give an ImageParameter with {version}, or raise Version in smaller steps",
	}
}
