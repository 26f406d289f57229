package upgrade

import (
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// slots is which steps of a stage get to run.
type slots struct {
	// due lists the steps to work on. Those that have begun come first.
	due []plan.Step
	// begun counts those.
	begun int
	// next lists the steps that get the following turns, and whose maxUnavailable is yet to be raised.
	next []plan.Step
	// busy lists the objects that EKS is updating without a recorded update of the run.
	busy []plan.Object
}

// schedule picks of each object's steps only the first, and no more than the stage's limit.
// Others' updates count against that limit too.
func schedule(r *run.Run, stage plan.Stage) slots {
	updating := map[plan.Object]bool{}
	for _, op := range r.Updating() {
		updating[op.Object] = true
	}
	var (
		s                     slots
		begun, raising, ready []plan.Step
	)
	for i, step := range stage.Steps {
		switch {
		case i > 0 && stage.Steps[i-1].Object == step.Object:
		case updating[step.Object]:
		case r.Find(step).Begun():
			begun = append(begun, step)
		case r.Find(step).Raising(): // What EKS is busy with is a part of the step.
			raising = append(raising, step)
		case step.Busy:
			s.busy = append(s.busy, step.Object)
		default:
			ready = append(ready, step)
		}
	}
	free := max(0, stage.Limit-len(updating)-len(s.busy)-len(begun))
	ready = append(raising, ready...)
	s.begun = len(begun)
	starting := min(free, len(ready))
	s.due = slices.Concat(begun, ready[:starting])
	for _, step := range ready[starting:min(starting+stage.Limit, len(ready))] {
		if step.Raises && !r.Find(step).Raising() {
			s.next = append(s.next, step)
		}
	}
	return s
}

// skip takes out the steps of some objects, unless they have begun.
func (s *slots) skip(objects []plan.Object) {
	due := slices.Clone(s.due[:s.begun])
	for _, step := range s.due[s.begun:] {
		if !slices.Contains(objects, step.Object) {
			due = append(due, step)
		}
	}
	s.due = due
}
