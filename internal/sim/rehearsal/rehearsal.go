// Package rehearsal deploys a change to a copy of a captured cluster, through the real handler,
// and reports what happened.
package rehearsal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/live"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/replica"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/stackcopy"
)

// Rehearsal is a change to a captured cluster.
type Rehearsal struct {
	capture *capture.Capture
	change  *stackcopy.Rehearsal
	// goal is the minor that the change asks for, or else the running one.
	goal  minor.Version
	fault Fault
}

// Programs says what plays a rehearsal.
type Programs struct {
	// Handler is the registry type's binary. CLI is eks-upgrade, and may be empty.
	Handler, CLI string
	// Lab is the directory of the lab's programs. Without it only the AWS side is rehearsed.
	Lab string
}

// BadInputError is a capture or a change that cannot be rehearsed.
type BadInputError struct{ error }

func (e BadInputError) Unwrap() error { return e.error }

// New checks the change. The fault may be empty.
func New(c *capture.Capture, change stackcopy.Change, fault Fault) (*Rehearsal, error) {
	change.Cluster = c.Cluster.Name
	change.Region = c.Cluster.Region
	prepared, err := stackcopy.Prepare(c.Stack, c.Cluster.Version.String(), change)
	if err != nil {
		return nil, err
	}
	return &Rehearsal{capture: c, change: prepared, goal: cmp.Or(minor.Find(prepared.Version), c.Cluster.Version), fault: fault}, nil
}

// Rename replaces the names in the capture and in the change.
func (r *Rehearsal) Rename() { replica.Rename(r.capture).Stack(r.change) }

// start is the scenario before its first step.
func (r *Rehearsal) start(withKubernetes bool) (s *scenario.Scenario, err error) {
	s = replica.Scenario(r.capture)
	s.AssumeImages = r.goal
	s.Stacks = r.change.Stacks
	s.Exports = r.change.Exports
	s.ImageParameterPrefix = r.change.ImageParameterPrefix
	aliases := s.Parameters
	s.Parameters = map[string]string{}
	maps.Copy(s.Parameters, r.change.Parameters)
	maps.Copy(s.Parameters, aliases)
	if withKubernetes {
		s.Manifests, err = replica.Manifests(r.capture.Kubernetes)
	}
	return s, err
}

// Scenario is the start and the deploy of the change, as one that `run` can play.
func (r *Rehearsal) Scenario() (*scenario.Scenario, error) {
	s, err := r.start(r.capture.Kubernetes != nil)
	if err != nil {
		return nil, err
	}
	s.About = fmt.Sprintf("A captured cluster goes from %s to %s.", r.capture.Cluster.Version, r.goal)
	s.Only = scenario.Registry
	s.Steps = r.fault.strike(r.change.Deploy, r.goal)
	return s, nil
}

// Run plays the deploy. If that succeeds, it plays it again on a fresh copy, with a failure after the upgrade.
func (r *Rehearsal) Run(ctx context.Context, programs Programs, progress func(string)) (*report.Report, error) {
	s := &stage{Rehearsal: r, programs: programs, progress: progress}
	if err := s.chooseKubernetes(ctx); err != nil {
		return nil, err
	}
	upgrade, err := s.play(ctx, "the upgrade", s.kubernetes, r.fault.strike(r.change.Deploy, r.goal)...)
	if err != nil {
		return nil, err
	}
	var rollback *result
	if upgrade.succeeded() && r.fault == "" {
		if rollback, err = s.playRollback(ctx); err != nil {
			return nil, err
		}
	}
	return s.report(upgrade, rollback)
}

// playRollback first leaves out the workloads, which take most of the time, and have been through the same upgrade already.
// It plays with them after all if the rollback takes a node away, or if the deploy did not get as far without them.
func (s *stage) playRollback(ctx context.Context) (*result, error) {
	rollback, err := s.play(ctx, "the rollback", 0, s.change.Failing)
	if err != nil || s.kubernetes == 0 {
		return rollback, err
	}
	reachedEnd := len(rollback.Failures) > 0 && rollback.Failures[0].Resource == stackcopy.FailingID
	leavesLater := func(n report.Node) bool {
		left := cmp.Or(n.Terminated, n.Cordoned)
		return left != nil && *left >= rollback.RolledBackAt
	}
	if reachedEnd && !slices.ContainsFunc(rollback.Nodes, leavesLater) {
		return rollback, nil
	}
	return s.play(ctx, "the rollback with workloads", s.kubernetes, s.change.Failing)
}

// stage is what the plays of one run share.
type stage struct {
	*Rehearsal
	programs Programs
	progress func(string)
	// kubernetes is the minor of the local API server, or zero if none runs.
	kubernetes minor.Version
	// plan is made on the first copy.
	plan *plan
}

func (s *stage) chooseKubernetes(ctx context.Context) (err error) {
	if s.programs.Lab != "" && s.capture.Kubernetes != nil {
		s.kubernetes, err = live.Nearest(ctx, s.programs.Lab, s.goal)
		return err
	}
	if s.fault == PodsNeverStart {
		return BadInputError{fmt.Errorf("--fail %s needs the lab's programs, and a capture that has Kubernetes", s.fault)}
	}
	s.progress("Only the AWS side is rehearsed, without workloads")
	return nil
}

func (s *stage) report(upgrade, rollback *result) (*report.Report, error) {
	c := s.capture
	out := &report.Report{
		Cluster:    c.Cluster.Name,
		From:       c.Cluster.Version.String(),
		To:         s.goal.String(),
		CapturedAt: c.CapturedAt,
		Fault:      string(s.fault),
		Upgrade:    upgrade.Play,
		Findings:   append(s.plan.Findings, s.notChecked()...),
		NotShown:   s.notShown(upgrade),
	}
	if c.Stack != nil {
		out.Stack = c.Stack.Name
	}
	if s.kubernetes != 0 {
		out.Kubernetes = s.kubernetes.String()
	}
	if rollback != nil {
		out.Rollback = &rollback.Play
	}
	out.Verdict, out.Summary = judge(upgrade, rollback, s.fault)
	if out.Verdict == report.Passed {
		out.Summary = strings.Join(append([]string{out.Summary}, s.caveats()...), " ")
	}
	if s.fault != "" && out.Verdict == report.Passed {
		return nil, BadInputError{fmt.Errorf("the deploy succeeded, since nothing in it met the fault %s: choose another", s.fault)}
	}
	return out, nil
}
