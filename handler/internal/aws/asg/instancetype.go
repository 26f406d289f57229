package asg

import "github.com/aws/aws-sdk-go-v2/aws"

// OverrideType is the first instance type that a mixed instances policy launches from a template.
// overridden is false if the template's own type applies. The type is empty if the policy selects by attributes.
func (g *Group) OverrideType(templateID string) (instanceType string, overridden bool) {
	if g.mixed == nil || g.mixed.LaunchTemplate == nil {
		return "", false
	}
	policy := g.mixed.LaunchTemplate
	for _, override := range policy.Overrides {
		spec := override.LaunchTemplateSpecification
		if spec == nil {
			spec = policy.LaunchTemplateSpecification
		}
		if templateOf(spec).ID == templateID {
			return aws.ToString(override.InstanceType), true
		}
	}
	return "", false
}
