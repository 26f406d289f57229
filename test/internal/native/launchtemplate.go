package native

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/test/internal/clock"
	"github.com/eks-upgrade/eks-upgrade/test/internal/ec2"
	"github.com/eks-upgrade/eks-upgrade/test/internal/template"
)

type launchTemplate struct{ *Types }

func (l launchTemplate) Create(_ *clock.Process, r *request) (result, error) {
	data, err := l.data(r)
	if err != nil {
		return result{}, err
	}
	t, err := l.EC2.CreateLaunchTemplate(name(r, "LaunchTemplateName"), data)
	if err != nil {
		return result{}, err
	}
	return l.result(t), nil
}

// Update adds a version that holds what is declared, and nothing of what others added since.
func (l launchTemplate) Update(_ *clock.Process, r *request) (result, error) {
	data, err := l.data(r)
	if err != nil {
		return result{}, err
	}
	t, err := l.EC2.LaunchTemplate(r.ID, "")
	if err != nil {
		return result{}, err
	}
	l.EC2.AddVersion(t, data)
	return l.result(t), nil
}

func (l launchTemplate) Delete(_ *clock.Process, r *request) error {
	l.EC2.DeleteLaunchTemplate(r.ID)
	return nil
}

func (launchTemplate) result(t *ec2.LaunchTemplate) result {
	return result{ID: t.ID, Attributes: template.Map{
		"LatestVersionNumber":  template.Text(strconv.Itoa(t.Versions[len(t.Versions)-1].Number)),
		"DefaultVersionNumber": template.Text(strconv.Itoa(t.Default)),
	}}
}

// data flattens LaunchTemplateData, and resolves its dynamic references to SSM.
func (l launchTemplate) data(r *request) (map[string]string, error) {
	data := map[string]string{}
	for key, value := range r.Desired.Map("LaunchTemplateData") {
		data[key] = template.Format(value)
		if parameter, dynamic := strings.CutPrefix(data[key], "{{resolve:ssm:"); dynamic {
			var err error
			if data[key], err = l.SSM.Get(strings.TrimSuffix(parameter, "}}")); err != nil {
				return nil, fmt.Errorf("resolving %s: %w", value, err)
			}
		}
	}
	return data, nil
}
