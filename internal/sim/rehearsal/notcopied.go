package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/replica"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
)

// notCopied lists the objects that may fare better in the copy than in the cluster.
func notCopied(k *capture.Kubernetes) (findings []report.Finding) {
	const runPlan = "run `eks-upgrade plan` against the cluster itself"
	add := func(code, object, problem, fix string) {
		findings = append(findings, report.Finding{Code: code, Severity: "not-checked", Object: object, Problem: problem, Fix: fix})
	}
	for _, w := range k.Workloads {
		if problem := unsettled(w); problem != "" {
			add("WorkloadHealth", w.Kind+" "+w.Namespace+"/"+w.Name, problem, "capture the cluster again when all its pods are updated and Ready")
		}
	}
	for _, b := range k.Budgets {
		if b.SyncFailed {
			add("BlockingBudget", "budget "+b.Namespace+"/"+b.Name,
				"its status says SyncFailed, so it allows no eviction; the copy may lack the cause, and so gives it maxUnavailable 0", runPlan)
		}
	}
	for _, w := range k.Webhooks {
		if replica.HasOwnEndpoints(k, w) {
			add("DeadWebhook", "webhook "+w.Name, "its Service has no selector, and its endpoints are not captured", runPlan)
		}
	}
	for _, pool := range nodePools(k) {
		add("WorkloadHealth", "node pool "+pool,
			"the upgrade can make Karpenter or Auto Mode replace its nodes; in the copy they stay, so their pods, PodDisruptionBudgets and local volumes are not tried", runPlan)
	}
	return findings
}

// unsettled says why a workload's next pod may not become Ready, or is empty. One without any Ready pod has none to lose.
func unsettled(w capture.Workload) string {
	ready := 0
	for _, p := range w.Pods {
		if !p.NotReady {
			ready++
		}
	}
	switch {
	case w.Kind == capture.DaemonSet, ready == 0:
		return ""
	case ready < int(w.Replicas):
		return fmt.Sprintf("only %d of its %d pods were Ready; in the copy each new pod that fits on a node becomes Ready, whatever holds the others back", ready, w.Replicas)
	case w.RollingOut:
		return "it was in a rollout, so a pod that moves may come back as another revision; the copy has only one"
	}
	return ""
}

// nodePools lists those of Karpenter and of Auto Mode.
func nodePools(k *capture.Kubernetes) (pools []string) {
	for _, n := range k.Nodes {
		if pool := n.Labels["karpenter.sh/nodepool"]; pool != "" {
			pools = append(pools, pool)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(pools)))
}

// withFeatures names the workloads of which the capture left a field out, each with those fields.
func withFeatures(k *capture.Kubernetes) (names []string) {
	add := func(kind, namespace, name string, t capture.Template) {
		var fields []string
		for _, feature := range t.LeftOut {
			fields = append(fields, string(feature))
		}
		if len(fields) > 0 {
			names = append(names, fmt.Sprintf("%s %s/%s (%s)", kind, namespace, name, strings.Join(fields, ", ")))
		}
	}
	for _, w := range k.Workloads {
		add(w.Kind, w.Namespace, w.Name, w.Template)
	}
	for _, p := range k.OtherPods {
		if p.Owner == nil {
			add("Pod", p.Namespace, p.Name, p.Template)
		} else {
			add(p.Owner.Kind, p.Namespace, p.Owner.Name, p.Template)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
