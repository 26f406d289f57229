package scenario

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// ExistingStack is a stack that was deployed before the scenario starts. It takes over the cluster,
// groups, add-ons and launch templates that exist, and changes none of them.
type ExistingStack struct {
	Name   string `yaml:"name,omitempty"`
	Inline `yaml:",inline"`
	// Parameters are those of its last deploy.
	Parameters map[string]string `yaml:"parameters,omitempty"`
	// Resolved gives what an SSM-typed parameter read then, if Parameter Store has another value now.
	Resolved map[string]string `yaml:"resolved,omitempty"`
	// Resources gives physical IDs by logical ID. Here and in Resolved, a nested stack's are listed as
	// Child/Name. A nested stack's own ID is its name.
	Resources map[string]string `yaml:"resources,omitempty"`
}

// Inline is a template that the scenario holds itself.
type Inline struct {
	Body template.Map `yaml:"body,omitempty"`
	// NestedBodies has the templates of its nested stacks, at any depth, by their TemplateURL.
	NestedBodies map[string]template.Map `yaml:"nestedBodies,omitempty"`
}

// uploadInline makes the nested templates known by their URLs.
func (p *Player) uploadInline(inline Inline) {
	for url, body := range inline.NestedBodies {
		p.Stacks.Templates[url] = p.OnFrontEnd(body)
	}
}

func (p *Player) restoreStacks(process *clock.Process) error {
	for _, stack := range p.scenario.Stacks {
		stack.Name = cmp.Or(stack.Name, defaultName)
		if err := p.restore(process, stack); err != nil {
			return fmt.Errorf("stack %s: %w", stack.Name, err)
		}
	}
	return nil
}

func (p *Player) restore(process *clock.Process, stack ExistingStack) error {
	if stack.Body == nil {
		return errors.New("give its template as body")
	}
	p.uploadInline(stack.Inline)
	p.templates[stack.Name] = stack.Body
	in := cloudformation.Input{Template: p.OnFrontEnd(stack.Body), Parameters: p.withOutputs(stack.Body, stack.Parameters)}
	return p.Stacks.Restore(process, stack.Name, in, cloudformation.Existing{IDs: stack.Resources, Resolved: stack.Resolved})
}
