package native

import (
	"cmp"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/unsure"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

const groupTime = 90 * time.Second

type scalingGroup struct{ *Types }

// Replaces implements [cloudformation.Replacer].
func (scalingGroup) Replaces(previous, desired template.Map) bool {
	return differ(previous, desired, "AutoScalingGroupName")
}

func declaredLaunch(properties template.Map) *autoscaling.Declared {
	policy := properties.Map("MixedInstancesPolicy").Map("LaunchTemplate")
	refs := []template.Map{properties.Map("LaunchTemplate"), policy.Map("LaunchTemplateSpecification")}
	for _, override := range policy.Maps("Overrides") {
		refs = append(refs, override.Map("LaunchTemplateSpecification"))
	}
	d := &autoscaling.Declared{Configuration: properties.Text("LaunchConfigurationName"), Mixed: policy != nil}
	for _, ref := range refs {
		if ref != nil {
			d.Templates = append(d.Templates, autoscaling.TemplateVersion{
				ID: ref.Text("LaunchTemplateId"), Name: ref.Text("LaunchTemplateName"), Version: cmp.Or(ref.Text("Version"), "$Default"),
			})
		}
	}
	return d
}

func stackTags(r *request) map[string]string {
	return map[string]string{
		"aws:cloudformation:stack-id": r.Stack.ID, "aws:cloudformation:stack-name": r.Stack.Name, "aws:cloudformation:logical-id": r.LogicalID,
	}
}

// Create makes a group without a cluster's tag too. Its instances join nothing.
func (s scalingGroup) Create(p *clock.Process, r *request) (result, error) {
	low := number(r.Desired, "MinSize", 0)
	spec := autoscaling.Spec{
		Size: new(number(r.Desired, "DesiredCapacity", low)), Min: low, Max: number(r.Desired, "MaxSize", 0), Declared: declaredLaunch(r.Desired),
		Tags: stackTags(r),
	}
	for _, subnets := range r.Desired.Texts("VPCZoneIdentifier") {
		spec.Subnets = append(spec.Subnets, strings.Split(subnets, ",")...)
	}
	var cluster string
	for _, tag := range r.Desired.Maps("Tags") {
		spec.Tags[tag.Text("Key")] = tag.Text("Value")
		if tagged, ok := strings.CutPrefix(tag.Text("Key"), "kubernetes.io/cluster/"); ok {
			cluster = tagged
		}
	}
	if _, err := s.Scaling.Create(cluster, name(r, "AutoScalingGroupName"), spec, false); err != nil {
		return result{}, err
	}
	p.Sleep(groupTime)
	return s.result(r), nil
}

func (scalingGroup) result(r *request) result {
	id := name(r, "AutoScalingGroupName")
	arn := wire.ARN("autoscaling", "autoScalingGroup:00000000-0000-4000-8000-000000000000:autoScalingGroupName/"+id)
	return result{ID: id, Attributes: template.Map{"AutoScalingGroupARN": template.Text(arn)}}
}

// Update replaces no instance: UpdatePolicy is not simulated.
func (s scalingGroup) Update(_ *clock.Process, r *request) (result, error) {
	changed := differ(r.Previous, r.Desired, "LaunchTemplate", "MixedInstancesPolicy", "LaunchConfigurationName")
	sent := changed || s.Unsure[unsure.NativeResendsVersion]
	g := s.Scaling.Group(r.ID)
	if g == nil || !sent {
		return s.result(r), nil
	}
	return s.result(r), g.SetLaunch(autoscaling.Spec{Declared: declaredLaunch(r.Desired)})
}

func (s scalingGroup) Delete(_ *clock.Process, r *request) error {
	if g := s.Scaling.Group(r.ID); g != nil {
		g.Delete()
	}
	return nil
}

type launchConfiguration struct {
	instant
	scaling *autoscaling.Service
}

// Replaces implements [cloudformation.Replacer]. No property of a launch configuration can be updated.
func (launchConfiguration) Replaces(previous, desired template.Map) bool {
	return !template.Equal(previous, desired)
}

func (t *Types) putLaunchConfiguration(r *request) (result, error) {
	id := name(r, "LaunchConfigurationName")
	if err := checkReplacement(r, id); err != nil {
		return result{}, err
	}
	t.Scaling.CreateConfiguration(id, flatten(r.Desired))
	return result{ID: id}, nil
}
