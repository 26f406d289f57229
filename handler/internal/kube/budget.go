package kube

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// Budget is a disruption budget.
type Budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

func (b *Budget) String() string { return b.Namespace + "/" + b.Name }

// ShortOfPods reports whether some of the pods that the budget expects are missing or not Ready.
func (b *Budget) ShortOfPods() bool { return b.Status.CurrentHealthy < b.Status.ExpectedPods }

// Budgets holds a cluster's by namespace.
type Budgets map[string][]*Budget

// Add puts a budget in. One whose selector is invalid covers nothing, as for the API server.
func (all Budgets) Add(b *policyv1.PodDisruptionBudget) {
	if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err == nil {
		all[b.Namespace] = append(all[b.Namespace], &Budget{b, selector})
	}
}

// Budgets lists all disruption budgets.
func (c *Client) Budgets(ctx context.Context) (Budgets, error) {
	all := Budgets{}
	return all, Each(ctx, "disruption budgets", c.PolicyV1().PodDisruptionBudgets("").List, metav1.ListOptions{}, all.Add)
}

// Of lists the budgets that cover a pod.
func (all Budgets) Of(p *cluster.Pod) []*Budget { return all.covering(p.Namespace, p.Labels) }

func (all Budgets) covering(namespace string, podLabels labels.Set) (covering []*Budget) {
	for _, b := range all[namespace] {
		if b.selector.Matches(podLabels) {
			covering = append(covering, b)
		}
	}
	return covering
}

// ScaledUp is a workload that was just given more replicas.
type ScaledUp struct {
	Namespace string
	PodLabels labels.Set
	Replicas  int32
}

// Expect brings the status of the workload's budgets up to its new size. Kubernetes does so only
// once a new pod exists, and until then it grants evictions by the old size.
func (all Budgets) Expect(workload ScaledUp) {
	for _, b := range all.covering(workload.Namespace, workload.PodLabels) {
		if b.Status.ExpectedPods >= workload.Replicas {
			continue
		}
		desired := b.desiredHealthy(workload.Replicas)
		more := max(0, desired-b.Status.DesiredHealthy)
		b.Status.DisruptionsAllowed = max(0, b.Status.DisruptionsAllowed-more)
		b.Status.DesiredHealthy = desired
		b.Status.ExpectedPods = workload.Replicas
	}
}

// desiredHealthy is how many of that many pods the budget wants. Kubernetes rounds percentages up.
func (b *Budget) desiredHealthy(pods int32) int32 {
	// The API server has validated both values. One that is absent gives 0.
	if b.Spec.MaxUnavailable != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MaxUnavailable, int(pods), true)
		return max(0, pods-int32(unavailable))
	}
	available, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MinAvailable, int(pods), true)
	return int32(available)
}
