package stackcopy

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// PlanArgs writes the files of the change into a folder, and returns the arguments after `eks-upgrade plan`
// that plan it against the rehearsal's start. If the rehearsal is Native, they plan the same Version
// without the stack, since `plan` takes no template that lacks an upgrade resource.
func (r *Rehearsal) PlanArgs(dir string) ([]string, error) {
	if r.Native && r.Version == "" {
		return nil, errors.New("there is nothing to plan: the stack has no upgrade resource, and gives the cluster no version")
	}
	if r.Native {
		return []string{"--cluster=" + r.cluster, "--version=" + r.Version}, nil
	}
	deploy := r.Deploy.Deploy
	parameters := template.Map{}
	for name, value := range deploy.Parameters {
		parameters[name] = template.Text(value)
	}
	files := cloned(deploy.NestedBodies)
	files["template.json"] = deploy.Body
	files["parameters.json"] = template.Map{"Parameters": parameters}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(template.Format(content)), 0o600); err != nil {
			return nil, err
		}
	}
	return []string{
		"--cluster=" + r.cluster, "--stack=" + r.Deploy.Stack,
		"--file=" + filepath.Join(dir, "template.json"), "--parameters=" + filepath.Join(dir, "parameters.json"),
	}, nil
}
