package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// physicalIDs has those of the resources of the request's own stack, by logical ID.
func (j *job) physicalIDs(ctx context.Context) (map[string]string, error) {
	if j.known != nil || j.ownStack() == "" {
		return j.known, nil
	}
	resources, err := j.stacks.Resources(ctx, j.ownStack())
	if err != nil {
		return nil, err
	}
	j.known = map[string]string{}
	for logicalID, r := range resources {
		j.known[logicalID] = r.PhysicalID
	}
	return j.known, nil
}

// resolveImages records a target for each group that needs one and has none yet.
func (j *job) resolveImages(ctx context.Context, in plan.Input) (missing finding.List, _ error) {
	for _, roll := range plan.Rolls(in) {
		resolve := j.resolveManaged
		if roll.Kind == plan.ScalingGroup {
			resolve = j.resolveSelfManaged
		}
		err := resolve(ctx, in, roll)
		if problem, ok := errors.AsType[*image.Problem](err); ok {
			missing.Add(finding.NodeImage, finding.Blocker, roll.String(), problem.Reason, problem.Fix)
		} else if err != nil {
			return nil, err
		}
	}
	return missing, nil
}

func (j *job) resolveManaged(ctx context.Context, in plan.Input, roll plan.Roll) error {
	g, source := in.Group(roll.Name), j.properties.Nodes.Source(roll.Name)
	if in.Targets.Group(g, roll.To, j.properties.Nodes) != nil {
		return nil
	}
	if g.Custom() && j.onlyLastImage(roll, source) {
		return stopover(roll)
	}
	target, err := j.groups.Resolve(ctx, g, roll.To, source, in.Work.Refresh)
	if err == nil {
		in.Targets.Groups[plan.Key(g.Name, roll.To)] = &target
	}
	return err
}

func (j *job) resolveSelfManaged(ctx context.Context, in plan.Input, roll plan.Roll) error {
	g, source := in.ScalingGroup(roll.Name), j.properties.Nodes.Source(roll.Name)
	if in.Targets.ScalingGroup(g, roll.To, j.properties.Nodes) != nil {
		return nil
	}
	if j.onlyLastImage(roll, source) {
		return stopover(roll)
	}
	known, err := j.physicalIDs(ctx)
	if err != nil {
		return err
	}
	target, err := j.scaling.Resolve(ctx, g, asg.Wish{
		Version: roll.To, Source: source, Newest: in.Work.Refresh, Ahead: roll.To != in.Cluster.Version,
		Exact:     in.Work.Refresh || in.Work.NamesGroup(g.Name) && source != spec.Source{},
		StackOwns: func(id string) bool { return slices.Contains(slices.Collect(maps.Values(known)), id) },
	})
	if err == nil {
		in.Targets.Scaling[plan.Key(g.Name, roll.To)] = &target
	}
	return err
}

func (j *job) onlyLastImage(roll plan.Roll, source spec.Source) bool {
	return roll.To < j.properties.Version && source != spec.Source{} && source.ImageParameter == ""
}

func stopover(roll plan.Roll) error {
	return &image.Problem{
		Reason: "it has to stop at " + roll.To.String() + " on the way, and only its last image is given",
		Fix:    "give an ImageParameter with {version}, or raise Version in smaller steps",
	}
}
