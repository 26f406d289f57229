package rehearsal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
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

// openedBudgets lists, as NAMESPACE/NAME, the PDBs that allow no eviction until their operator acts.
// The copy has no operators, and so does without them.
func (s *stage) openedBudgets() (names []string) {
	for _, w := range s.plan.Workloads {
		if w.Impact != "MovedByOperator" {
			continue
		}
		for _, name := range w.PDBs {
			names = append(names, w.Namespace+"/"+name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// makePlan does not fail. The deploy runs the same checks, and only tells less of them.
func (s *stage) makePlan(ctx context.Context, c *copied) *plan {
	p := &plan{}
	output, err := s.runPlan(ctx, c)
	if err == nil {
		err = json.Unmarshal(output, p)
	}
	p.failure = err
	// Whose credentials `plan` had in the simulator tells nothing.
	p.Findings = slices.DeleteFunc(p.Findings, func(f report.Finding) bool {
		return f.Severity == "info" && (f.Code == "LaunchPermission" || f.Code == "KubernetesAccess")
	})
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
