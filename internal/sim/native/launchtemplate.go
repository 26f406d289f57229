package native

import (
	"strconv"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/ec2"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

type launchTemplate struct{ *Types }

// Replaces implements [cloudformation.Replacer].
func (launchTemplate) Replaces(previous, desired template.Map) bool {
	return differ(previous, desired, "LaunchTemplateName")
}

func (l launchTemplate) Create(_ *clock.Process, r *request) (result, error) {
	t, err := l.EC2.CreateLaunchTemplate(name(r, "LaunchTemplateName"), flatten(r.Desired.Map("LaunchTemplateData")))
	if err != nil {
		return result{}, err
	}
	return l.result(t), nil
}

// Update adds a version that holds what is declared, and nothing of what others added since.
func (l launchTemplate) Update(_ *clock.Process, r *request) (result, error) {
	t, err := l.EC2.LaunchTemplate(r.ID, "")
	if err != nil {
		return result{}, err
	}
	l.EC2.AddVersion(t, flatten(r.Desired.Map("LaunchTemplateData")))
	return l.result(t), nil
}

func (l launchTemplate) Delete(_ *clock.Process, r *request) error {
	l.EC2.DeleteLaunchTemplate(r.ID)
	return nil
}

func (launchTemplate) result(t *ec2.LaunchTemplate) result {
	return result{ID: t.ID, Attributes: template.Map{
		"LatestVersionNumber":  template.Text(strconv.Itoa(t.Versions[len(t.Versions)-1].Number)),
		"LaunchTemplateId":     template.Text(t.ID),
		"DefaultVersionNumber": template.Text(strconv.Itoa(t.Default)),
	}}
}

func flatten(properties template.Map) map[string]string {
	data := map[string]string{}
	for key, value := range properties {
		data[key] = template.Format(value)
	}
	return data
}
