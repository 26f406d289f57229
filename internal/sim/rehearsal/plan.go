package rehearsal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
)

// plan is what a rehearsal takes from the JSON of `eks-upgrade plan`.
type plan struct {
	Findings  []report.Finding
	Workloads []struct {
		Namespace, Impact string
		PDBs              []string
	}
	// failure is why there is no plan.
	failure error
}

// operatorsBudgets lists, as NAMESPACE/NAME, the PDBs that allow no eviction until their operator acts.
func (p *plan) operatorsBudgets() (names []string) {
	for _, w := range p.Workloads {
		if w.Impact != "MovedByOperator" {
			continue
		}
		for _, name := range w.PDBs {
			names = append(names, w.Namespace+"/"+name)
		}
	}
	return names
}

// makePlan does not fail. The deploy runs the same checks, and only tells less of them.
func (s *stage) makePlan(ctx context.Context, c *copied) *plan {
	p := &plan{}
	output, err := s.runPlan(ctx, c)
	if err == nil {
		err = json.Unmarshal(output, p)
	}
	p.failure = err
	return p
}

func (s *stage) runPlan(ctx context.Context, c *copied) (output []byte, _ error) {
	const blocked = 3
	if s.programs.CLI == "" {
		return nil, errors.New("the program was not found; give it with --cli")
	}
	dir, err := os.MkdirTemp("", "eks-upgrade-plan-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	args, err := s.change.PlanArgs(dir)
	if err != nil {
		return nil, err
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, s.programs.CLI, append([]string{"plan", "--output=json"}, args...)...)
	command.Env = c.User()
	command.Stderr = &complaints
	err = c.Run(func(p *clock.Process) (err error) {
		p.StopTime(func() { output, err = command.Output() })
		return err
	})
	if err != nil && command.ProcessState.ExitCode() != blocked {
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(complaints.String()))
	}
	return output, nil
}
