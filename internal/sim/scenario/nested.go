package scenario

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

const nestedType = "AWS::CloudFormation::Stack"

// packaged does what `aws cloudformation package` and `cdk deploy` do: it uploads the template of
// each nested stack that names a local file, and puts the URL in its place. Files lists the
// template's own file last, after those of the stacks above it.
func (p *Player) packaged(body template.Map, files []string) (template.Map, error) {
	resources, err := p.packagedResources(body.Map("Resources"), files)
	if err != nil {
		return nil, err
	}
	body = maps.Clone(body)
	body["Resources"] = resources
	return p.OnFrontEnd(body), nil
}

func (p *Player) packagedResources(resources template.Map, files []string) (template.Map, error) {
	out := template.Map{}
	for id, declared := range resources {
		out[id] = declared
		if loop, ok := declared.(template.List); ok && len(loop) == 3 {
			fragment, _ := loop[2].(template.Map)
			fragment, err := p.packagedResources(fragment, files)
			if err != nil {
				return nil, err
			}
			out[id] = template.List{loop[0], loop[1], fragment}
		}
		path := p.localTemplate(resources.Map(id))
		if path == "" {
			continue
		}
		url, err := p.upload(path, files)
		if err != nil {
			return nil, fmt.Errorf("nested stack %s: %w", id, err)
		}
		out[id] = patched(resources.Map(id), template.Map{"Properties": template.Map{"TemplateURL": template.Text(url)}})
	}
	return out, nil
}

// localTemplate is the path that a nested stack names, or empty.
func (p *Player) localTemplate(resource template.Map) string {
	if resource.Text("Type") != nestedType {
		return ""
	}
	if asset := resource.Map("Metadata").Text("aws:asset:path"); asset != "" {
		return asset
	}
	url := resource.Map("Properties").Text("TemplateURL")
	if strings.Contains(url, "://") || p.Stacks.Templates[url] != nil {
		return ""
	}
	return url
}

func (p *Player) upload(path string, files []string) (url string, _ error) {
	if !filepath.IsAbs(path) && len(files) > 0 {
		path = filepath.Join(filepath.Dir(files[len(files)-1]), path)
	}
	if slices.Contains(files, path) {
		return "", fmt.Errorf("%s includes itself", path)
	}
	body, err := readTemplate(path)
	if err != nil {
		return "", err
	}
	body, err = p.packaged(body, append(slices.Clone(files), path))
	if err != nil {
		return "", err
	}
	url = fmt.Sprintf("https://s3.amazonaws.com/simulated/%.16x.template", sha256.Sum256([]byte(template.Format(body))))
	p.Stacks.Templates[url] = body
	return url, nil
}
