package resolve

import (
	"context"
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// wish is what selfManaged works from.
type wish struct {
	Version minor.Version
	Source  spec.Source
	// Newest asks for the newest image, also on the same minor. Exact is as in Target.
	Newest, Exact bool
	// Ahead means that the control plane has yet to reach Version, so no image in use can be for it.
	Ahead bool
}

// selfManaged works out what a group should run. What only the user can fix is an *image.Problem.
func (r Resolver) selfManaged(ctx context.Context, g *cluster.ScalingGroup, w wish) (plan.ScalingTarget, error) {
	t := plan.ScalingTarget{Version: w.Version, Images: map[string]string{}, Exact: w.Exact, Source: w.Source, GroupCreated: g.CreatedAt}
	if len(g.Launches) > 1 && w.Source != (spec.Source{}) {
		return t, &image.Problem{Reason: "it has several launch templates, and Nodes.Groups gives one source", Fix: "remove the source, and update the templates yourself"}
	}
	for _, l := range g.Launches {
		if err := r.launch(ctx, g, l, w, &t); err != nil {
			return t, err
		}
	}
	return t, nil
}

func (r Resolver) launch(ctx context.Context, g *cluster.ScalingGroup, l *cluster.Launch, w wish, t *plan.ScalingTarget) error {
	stackOwns, err := r.StackOwns(ctx, l.ID)
	if err != nil {
		return err
	}
	wrongNodes := cluster.Select(g.Instances, func(i *cluster.Instance) bool {
		return i.ImageID == l.Image.ID && i.Version() != 0 && i.Version() != w.Version
	})
	unfit := w.Ahead || len(wrongNodes) > 0
	if l.Image.Version != 0 {
		unfit = l.Image.Version != w.Version
	}
	given := w.Source != spec.Source{}
	problem := func(reason, fix string) error {
		return &image.Problem{Reason: fmt.Sprintf("%s, and its AMI is not for %s", reason, w.Version), Fix: fix}
	}

	switch {
	case l.Configuration != "" && (unfit || given):
		return &image.Problem{
			Reason: fmt.Sprintf("it uses launch configuration %s, which cannot be given an AMI for %s", l.Configuration, w.Version),
			Fix:    "move it to a launch template; or list it in Nodes.Exclude, then set a new launch configuration and take it off the list",
		}
	case l.Configuration != "":
		return nil
	case stackOwns && w.Source.LaunchTemplateVersion == "" && (unfit || given):
		return &image.Problem{
			Reason: fmt.Sprintf("this stack declares its launch template %s, so the AMI for %s has to come from there", l.ID, w.Version),
			Fix:    "use two resources: build ImageId from CurrentVersion of one with Scope ControlPlane, and put one with Scope Nodes after the group",
		}
	case given:
		return r.source(ctx, l, w, unfit, t)
	case stackOwns, !unfit && (!w.Newest || l.Image.Type == ""):
		return nil
	case l.Image.Type == "":
		return problem("it runs a custom or deregistered AMI", "give its ImageId, ImageParameter or LaunchTemplateVersion in Nodes.Groups, or list it in Nodes.Exclude")
	}
	t.Images[l.ID], err = r.Images.Successor(ctx, l.ImageID, l.Image.Type, w.Version)
	return err
}

func (r Resolver) source(ctx context.Context, l *cluster.Launch, w wish, unfit bool, t *plan.ScalingTarget) error {
	next, err := r.Images.FromSource(ctx, l.TemplateVersion, w.Source, w.Version)
	if err != nil {
		return err
	}
	if w.Source.LaunchTemplateVersion != "" {
		t.TemplateVersion = next.Version
	} else {
		t.Images[l.ID] = next.ImageID
	}
	id, err := r.Images.ID(ctx, next.ImageID)
	if err != nil {
		return err
	}
	if unfit && id == l.Image.ID {
		return &image.Problem{Reason: fmt.Sprintf("its entry in Nodes.Groups leads to %s, which is not for %s", id, w.Version), Fix: "give an AMI built for that version"}
	}
	return r.Images.Verify(ctx, l.TemplateVersion, next, w.Version)
}
