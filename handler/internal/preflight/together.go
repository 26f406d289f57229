package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

const (
	// evictionMinutes is how long EKS tries to drain a node before it fails with PodEvictionFailure.
	evictionMinutes = 15
	// manyRounds of evictions leave each replacement less than four of those minutes to become Ready.
	manyRounds = 5
)

// drainedTogether warns of the workloads that a raised maxUnavailable puts at risk.
func (s *Survey) drainedTogether(_ context.Context, found report) error {
	risks, err := s.risksOf(s.Plan)
	*found = append(*found, risks...)
	return err
}

// risksOf judges each raise of a plan by the worst draw of nodes, since EKS picks them at random.
// It leaves out what is no worse than at the group's own pace.
func (s *Survey) risksOf(p plan.Plan) (found finding.List, _ error) {
	apps, err := s.seen.workloads()
	if err != nil {
		return nil, err
	}
	all, err := s.seen.budgets()
	if err != nil {
		return nil, err
	}
	raised := map[string]plan.Step{}
	for _, step := range raisingSteps(p) {
		for _, n := range s.Replaced(step) {
			raised[n.Name] = step
		}
	}
	judged := map[*kube.PDB]bool{}
	for _, app := range apps {
		covering := all.of[app.moving[0]]
		switch {
		case len(covering) == 0:
			s.checkUnprotected(&found, app, raised)
		case len(covering) == 1 && !judged[covering[0]]:
			judged[covering[0]] = true
			s.checkTightBudget(&found, covering[0], all.pods[covering[0]], raised)
		}
	}
	return found, nil
}

// draw is the most pods of some set that one group's roll evicts at once, with the raise and without.
type draw struct {
	step         plan.Step
	pods, before int
}

// worstDraw looks at the pods on the nodes in raised, which has each node's step.
func (s *Survey) worstDraw(pods []*pod, raised map[string]plan.Step) (worst draw) {
	perNode := map[string]int{}
	for _, p := range pods {
		if _, isRaised := raised[p.Node]; isRaised && p.Ready && s.evicts(p) {
			perNode[p.Node]++
		}
	}
	var steps []plan.Step
	counts := map[string][]int{}
	for _, node := range slices.Sorted(maps.Keys(perNode)) {
		step := raised[node]
		if counts[step.Name] == nil {
			steps = append(steps, step)
		}
		counts[step.Name] = append(counts[step.Name], perNode[node])
	}
	for _, step := range steps {
		d := draw{step: step, pods: sumOfLargest(counts[step.Name], step.Batch), before: sumOfLargest(counts[step.Name], s.Group(step.Name).OwnBatch())}
		if d.pods > d.before && d.pods > worst.pods {
			worst = d
		}
	}
	return worst
}

func sumOfLargest(counts []int, n int) (sum int) {
	sorted := slices.Sorted(slices.Values(counts))
	for _, count := range sorted[max(len(sorted)-n, 0):] {
		sum += count
	}
	return sum
}

func (d draw) String() string {
	return fmt.Sprintf("EKS drains %d nodes of %s at once", d.step.Batch, d.step.Object)
}

// checkUnprotected finds a service without a PDB that can lose most of its Ready pods at once.
func (s *Survey) checkUnprotected(found report, app *application, raised map[string]plan.Step) {
	if first := app.moving[0]; first.RunsToCompletion || first.goesWithNode() {
		return
	}
	ready := 0
	for _, p := range app.pods {
		if p.Ready && p.Live() {
			ready++
		}
	}
	if d := s.worstDraw(app.pods, raised); 2*d.pods > ready {
		found.Add(finding.DrainedTogether, finding.Warning, app.String(),
			fmt.Sprintf("it has no PodDisruptionBudget, and can lose %d of its %d Ready pods when %s", d.pods, ready, d),
			"give it a PodDisruptionBudget, or lower MaxUnavailable for that group")
	}
}

// checkTightBudget finds a PDB that lets the pods of the drained nodes go only in many rounds.
// One that allows no disruption at all has a finding of its own.
func (s *Survey) checkTightBudget(found report, b *kube.PDB, pods []*pod, raised map[string]plan.Step) {
	allowed := int(b.Status.ExpectedPods - b.Status.DesiredHealthy)
	d := s.worstDraw(pods, raised)
	if allowed < 1 || d.pods <= (manyRounds-1)*allowed {
		return
	}
	outcome := "the roll fails with PodEvictionFailure"
	if s.Properties.Nodes.Force {
		outcome = "Nodes.Force stops the rest"
	}
	found.Add(finding.DrainedTogether, finding.Warning, "budget "+b.String(),
		fmt.Sprintf("this PodDisruptionBudget lets %d of its pods move at a time, and up to %d must when %s: if that takes over %d minutes, %s",
			allowed, d.pods, d, evictionMinutes, outcome),
		"relax the PDB, or lower MaxUnavailable for that group")
}
