package preflight

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// drainers gives, for each node that the plan replaces, the kind of step that does it.
func (s *Survey) drainers() map[string]plan.Kind {
	drainers := map[string]plan.Kind{}
	for _, step := range s.Plan.Steps(plan.NodeKinds()...) {
		nodes := s.Outgoing(step)
		if step.Kind == plan.ManagedGroup { // Also those of the right minor.
			nodes = plan.GroupSet(s.sets, step.Name).Nodes
		}
		for _, n := range nodes {
			drainers[n.Name] = step.Kind
		}
	}
	return drainers
}

// workloads looks at the pods on the nodes that the plan replaces.
func (s *Survey) workloads(ctx context.Context, found report) error {
	pods, err := s.Kube.Pods(ctx, "")
	if err != nil {
		return err
	}
	pdbs, err := s.Kube.PDBs(ctx)
	if err != nil {
		return err
	}
	replicas := map[types.UID]int{}
	for _, p := range pods {
		if p.Owner != nil && p.Movable() {
			replicas[p.Owner.UID]++
		}
	}
	drainers := s.drainers()
	for _, p := range pods {
		drainer, replaced := drainers[p.Node]
		evicted := replaced && p.Movable() && p.Deleted == nil
		if !evicted {
			continue
		}
		alone := p.Owner != nil && p.Owner.Kind != "Job" && replicas[p.Owner.UID] == 1
		s.checkEviction(found, p, drainer, pdbs.Of(p), alone)
		s.checkDrainRules(found, p, drainer)
	}
	return nil
}

// workloadOf names a pod's controller, so that its replicas give one finding.
func workloadOf(p *cluster.Pod) string {
	if p.Owner == nil {
		return "pod " + p.String()
	}
	return fmt.Sprintf("%s %s/%s", p.Owner.Kind, p.Namespace, p.Owner.Name)
}

// checkEviction finds a pod that can never be evicted, or whose workload is down when it is.
func (s *Survey) checkEviction(found report, p *cluster.Pod, drainer plan.Kind, covering []*kube.PDB, alone bool) {
	// A pool that cannot be drained only stays on its version.
	severity := finding.BlockerIf(!s.Properties.Nodes.Force && drainer != plan.Pool)
	switch {
	case len(covering) > 1:
		found.Add(finding.OverlappingBudgets, severity, workloadOf(p),
			fmt.Sprintf("two PodDisruptionBudgets select it, %s and %s, and Kubernetes evicts no such pod", covering[0], covering[1]),
			"change the selector of one of them")
	case len(covering) == 1 && p.Ready && neverAllows(covering[0]):
		found.Add(finding.BlockingBudget, severity, "budget "+covering[0].String(),
			fmt.Sprintf("this PodDisruptionBudget needs all %d of its pods at all times, so it always allows 0 disruptions", covering[0].Status.ExpectedPods),
			"add a replica, lower its minAvailable or raise its maxUnavailable")
	case alone:
		found.Add(finding.SingleReplica, finding.Warning, workloadOf(p), "it has one pod, and is down while that moves", "add a replica if that matters")
	}
}

// checkDrainRules finds a pod that Nodes.Drain does not allow to be evicted, or that a cordon does not keep away.
func (s *Survey) checkDrainRules(found report, p *cluster.Pod, drainer plan.Kind) {
	if problem, fix := drain.Refusal(p, s.Properties.Nodes.Drain); problem != "" {
		code := finding.LocalData
		if p.Owner == nil {
			code = finding.BarePod
		}
		handlerDrains := drainer != plan.ManagedGroup && drainer != plan.Pool
		if !handlerDrains {
			fix = "save what you need, since EKS or Karpenter evicts it anyway"
		}
		found.Add(code, finding.BlockerIf(handlerDrains), workloadOf(p), "it "+problem, fix)
	}
	if p.IgnoresCordons() {
		found.Add(finding.ToleratesEverything, finding.Warning, workloadOf(p),
			"it tolerates a cordon, so it may come back to a node that is being drained", "limit its tolerations to the taints that it needs")
	}
}

func neverAllows(b *kube.PDB) bool {
	return b.Status.ExpectedPods > 0 && b.Status.DesiredHealthy >= b.Status.ExpectedPods
}
