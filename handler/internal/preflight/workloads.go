package preflight

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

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
	budgets, err := s.Kube.PDBs(ctx)
	if err != nil {
		return err
	}
	replicas := map[types.UID]int{}
	for _, p := range pods {
		if p.Owner != nil && p.Movable() {
			replicas[p.Owner.UID]++
		}
	}
	drainers, nodes := s.drainers(), s.Properties.Nodes
	for _, p := range pods {
		drainer, replaced := drainers[p.Node]
		if !replaced || !p.Movable() || p.Deleted != nil {
			continue
		}
		// A pool that cannot drain only stays behind.
		stops := finding.BlockerIf(!nodes.Force && drainer != plan.Pool)
		owner := "pod " + p.String()
		if p.Owner != nil {
			owner = fmt.Sprintf("%s %s/%s", p.Owner.Kind, p.Namespace, p.Owner.Name)
		}
		switch covering := budgets.Of(p); {
		case len(covering) > 1:
			found.Add(finding.OverlappingBudgets, stops, owner,
				fmt.Sprintf("it is under two budgets, %s and %s, which Kubernetes cannot evict", covering[0], covering[1]), "narrow one's selector")
		case len(covering) == 1 && p.Ready && neverAllows(covering[0]):
			found.Add(finding.BlockingBudget, stops, "budget "+covering[0].String(),
				fmt.Sprintf("it wants all %d of its pods at all times, so no eviction can pass", covering[0].Status.ExpectedPods), "add a replica or relax the budget")
		case p.Owner != nil && p.Owner.Kind != "Job" && replicas[p.Owner.UID] == 1:
			found.Add(finding.SingleReplica, finding.Warning, owner, "it has one pod, and is down while that moves", "add a replica if that matters")
		}
		if problem, fix := drain.Refusal(p, nodes.Drain); problem != "" {
			code, ours := finding.LocalData, drainer != plan.ManagedGroup && drainer != plan.Pool
			if p.Owner == nil {
				code = finding.BarePod
			}
			if !ours {
				fix = "save what you need: its node's owner evicts it all the same"
			}
			found.Add(code, finding.BlockerIf(ours), owner, "it "+problem, fix)
		}
		if p.IgnoresCordons() {
			found.Add(finding.ToleratesEverything, finding.Warning, owner,
				"it tolerates a cordon, so it may come back to a node that is being drained", "narrow its tolerations")
		}
	}
	return nil
}

func neverAllows(b *kube.PDB) bool {
	return b.Status.ExpectedPods > 0 && b.Status.DesiredHealthy >= b.Status.ExpectedPods
}

// webhooks finds those that fail closed and have nothing to answer for them.
func (s *Survey) webhooks(ctx context.Context, found report) error {
	type webhook struct {
		name    string
		policy  *admissionv1.FailurePolicyType
		service *admissionv1.ServiceReference
		rules   []admissionv1.RuleWithOperations
	}
	var webhooks []webhook
	admission := s.Kube.AdmissionregistrationV1()
	err := kube.Each(ctx, "validating webhooks", admission.ValidatingWebhookConfigurations().List, metav1.ListOptions{}, func(c *admissionv1.ValidatingWebhookConfiguration) {
		for _, w := range c.Webhooks {
			webhooks = append(webhooks, webhook{w.Name, w.FailurePolicy, w.ClientConfig.Service, w.Rules})
		}
	})
	if err == nil {
		err = kube.Each(ctx, "mutating webhooks", admission.MutatingWebhookConfigurations().List, metav1.ListOptions{}, func(c *admissionv1.MutatingWebhookConfiguration) {
			for _, w := range c.Webhooks {
				webhooks = append(webhooks, webhook{w.Name, w.FailurePolicy, w.ClientConfig.Service, w.Rules})
			}
		})
	}
	if err != nil {
		return err
	}
	served := map[string]bool{}
	for _, w := range webhooks {
		if w.service == nil || w.policy != nil && *w.policy == admissionv1.Ignore {
			continue
		}
		service := w.service.Namespace + "/" + w.service.Name
		if _, known := served[service]; !known {
			if served[service], err = s.served(ctx, w.service); err != nil {
				return err
			}
		}
		if !served[service] {
			stopsPods := slices.ContainsFunc(w.rules, admitsNewPods) && len(s.drainers()) > 0
			found.Add(finding.DeadWebhook, finding.BlockerIf(stopsPods), "webhook "+w.name,
				"it fails closed, and service "+service+" has no ready endpoint", "bring the service up, or delete the webhook")
		}
	}
	return nil
}

func (s *Survey) served(ctx context.Context, service *admissionv1.ServiceReference) (ready bool, _ error) {
	options := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name}
	err := kube.Each(ctx, "endpoint slices", s.Kube.DiscoveryV1().EndpointSlices(service.Namespace).List, options, func(slice *discoveryv1.EndpointSlice) {
		ready = ready || slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.Conditions.Ready == nil || *e.Conditions.Ready })
	})
	return ready, err
}

func admitsNewPods(r admissionv1.RuleWithOperations) bool {
	return hasAny(r.Operations, admissionv1.Create, admissionv1.OperationAll) && hasAny(r.APIGroups, "", "*") &&
		hasAny(r.Resources, "pods", "*", "*/*", "pods/eviction", "nodes")
}

func hasAny[T comparable](list []T, wanted ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return slices.Contains(wanted, item) })
}
