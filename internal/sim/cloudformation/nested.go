package cloudformation

import (
	"fmt"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/unsure"
)

const (
	nestedType = "AWS::CloudFormation::Stack"
	maxDepth   = 10
)

// nested provides nested stacks. They roll back and clean up only when their root does.
type nested struct{ service *Service }

// find tries the whole URL, and then ever less of its path.
func (n nested) find(url string) template.Map {
	for more := true; more; {
		if body := n.service.Templates[url]; body != nil {
			return body
		}
		_, url, more = strings.Cut(url, "/")
	}
	return nil
}

func (n nested) input(r *Request) (Input, error) {
	in := Input{Template: n.find(r.Desired.Text("TemplateURL")), Parameters: map[string]string{}}
	for name, value := range r.Desired.Map("Parameters") {
		in.Parameters[name] = template.Format(value)
	}
	if in.Template == nil {
		return in, fmt.Errorf("there is no template at %s", r.Desired.Text("TemplateURL"))
	}
	return in, nil
}

func (n nested) Create(p *clock.Process, r *Request) (Result, error) {
	in, err := n.input(r)
	if err != nil {
		return Result{}, err
	}
	if r.Stack.depth() >= maxDepth {
		return Result{}, fmt.Errorf("the simulator nests at most %d stacks: does a template include itself?", maxDepth)
	}
	child := r.Stack.newChild(r.LogicalID)
	if err := child.create(p, in); err != nil {
		return Result{}, err
	}
	return child.asResource(child.Status == "CREATE_COMPLETE")
}

func (n nested) Update(p *clock.Process, r *Request) (Result, error) {
	child := n.service.Stack(r.ID)
	if child.RollingBack() {
		if child.latest == child.stable && child.Status != "UPDATE_ROLLBACK_FAILED" {
			return child.asResource(true)
		}
		status := "UPDATE_ROLLBACK_IN_PROGRESS"
		if n.service.Unsure[unsure.NestedRollbackLooksLikeUpdate] {
			status = "UPDATE_IN_PROGRESS"
		}
		child.turnBack(status)
		ok := child.converge(p, child.stable, nil)
		if !ok {
			child.setStatus("UPDATE_ROLLBACK_FAILED", child.failure)
		}
		return child.asResource(ok)
	}

	in, err := n.input(r)
	if err != nil {
		return Result{}, err
	}
	in.DisableRollback = r.Stack.patient
	next, err := child.bind(in)
	if err != nil {
		return Result{}, err
	}
	child.begin(p, next, "UPDATE_IN_PROGRESS")
	ok := child.converge(p, next, nil)
	if ok {
		child.setStatus("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "")
	} else {
		child.setStatus("UPDATE_FAILED", child.failure)
	}
	return child.asResource(ok)
}

func (n nested) Delete(p *clock.Process, r *Request) error {
	child := n.service.Stack(r.ID)
	child.Delete(p)
	_, err := child.asResource(child.Status == "DELETE_COMPLETE")
	return err
}

func (s *Stack) followRoot(p *clock.Process) {
	if s.RollingBack() {
		s.finishRollback(p)
	} else {
		s.commit(p)
	}
}

func (s *Stack) asResource(ok bool) (Result, error) {
	result := Result{ID: s.ID, Attributes: template.Map{}}
	for name, value := range s.Outputs {
		result.Attributes["Outputs."+name] = value
	}
	if !ok {
		return result, fmt.Errorf("embedded stack %s is %s", s.Name, s.Status)
	}
	return result, nil
}

func (s *Stack) depth() int {
	if s.parent == nil {
		return 1
	}
	return s.parent.depth() + 1
}
