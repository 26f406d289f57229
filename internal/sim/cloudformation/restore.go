package cloudformation

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// Existing is what is known of a stack that was deployed before the simulation began.
type Existing struct {
	// IDs gives each resource's physical ID. One of a nested stack is listed as Child/LogicalId,
	// and the nested stack's own ID is its name.
	IDs map[string]string
	// Resolved gives what an SSM-typed parameter read at that deploy, if Parameter Store has another value now.
	Resolved map[string]string
}

// within is the part that concerns a nested stack.
func (e *Existing) within(logicalID string) *Existing {
	below := func(all map[string]string) map[string]string {
		part := map[string]string{}
		for path, value := range all {
			if rest, ok := strings.CutPrefix(path, logicalID+"/"); ok {
				part[rest] = value
			}
		}
		return part
	}
	return &Existing{IDs: below(e.IDs), Resolved: below(e.Resolved)}
}

// Adopter is a provider that can take over a resource that exists, without changing it. The
// request has the recorded ID, if there is one. A restored resource of any other provider is created.
type Adopter interface {
	Adopt(*clock.Process, *Request) (Adoption, error)
}

// Adoption is a resource that a restored stack has taken over.
type Adoption struct {
	Result
	// Name takes the place of the name that would be generated for the resource.
	Name string
	// StandIn means that the simulator has nothing behind the resource. Updates and deletion have no effect.
	StandIn bool
}

// Restore brings a stack into being whose resources exist already.
func (c *Service) Restore(p *clock.Process, name string, in Input, existing Existing) error {
	if c.Stack(name) != nil {
		return fmt.Errorf("stack %s exists already", name)
	}
	s := c.newStack(name, nil)
	s.existing = &existing
	in.DisableRollback = true // A rollback would delete what was adopted.
	if err := s.create(p, in); err != nil {
		return err
	}
	if s.Status != "CREATE_COMPLETE" {
		return fmt.Errorf("the stack is %s: %s", s.Status, s.firstFailure())
	}
	return nil
}

// firstFailure looks into the stacks that are nested in this one first, since theirs cause its own.
func (s *Stack) firstFailure() string {
	for _, child := range s.service.stacks {
		if child.parent == s && child.Status == "CREATE_FAILED" {
			return child.firstFailure()
		}
	}
	for _, event := range s.events {
		if strings.HasSuffix(event.ResourceStatus, "_FAILED") {
			return event.LogicalID + ": " + event.ResourceStatusReason
		}
	}
	return s.failure
}

// adopting makes a provider's Create take over the resource.
type adopting struct {
	Provider
	adopter  Adopter
	id       string
	resource *resource
}

func (a adopting) Create(p *clock.Process, r *Request) (Result, error) {
	r.ID = a.id
	adoption, err := a.adopter.Adopt(p, r)
	a.resource.name = adoption.Name
	a.resource.standIn = adoption.StandIn
	return adoption.Result, err
}

// standIn provides a resource that has nothing behind it.
type standIn struct{ result Result }

func (s standIn) Create(*clock.Process, *Request) (Result, error) { return s.result, nil }
func (s standIn) Update(*clock.Process, *Request) (Result, error) { return s.result, nil }
func (standIn) Delete(*clock.Process, *Request) error             { return nil }

// providerOf is the provider of a resource's type, unless the resource is being restored or is a stand-in.
func (s *Stack) providerOf(r *resource) Provider {
	if r.standIn {
		return standIn{r.Result}
	}
	provider := s.service.provider(r.declared.Type)
	if adopter, ok := provider.(Adopter); ok && s.existing != nil {
		return adopting{provider, adopter, s.existing.IDs[r.logicalID], r}
	}
	return provider
}

// newChild makes the stack of a nested stack resource.
func (s *Stack) newChild(logicalID string) *Stack {
	name := s.Name + "-" + logicalID
	if s.existing == nil {
		return s.service.newStack(name, s)
	}
	child := s.service.newStack(cmp.Or(s.existing.IDs[logicalID], name), s)
	child.existing = s.existing.within(logicalID)
	return child
}

// account is what the stack's template can read.
func (s *Stack) account(pseudo template.Map) template.Account {
	account := template.Account{Pseudo: pseudo, Parameter: s.service.parameter, Export: s.service.exported}
	if s.existing != nil {
		account.Resolved = s.existing.Resolved
	}
	return account
}
