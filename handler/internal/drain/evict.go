package drain

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// attempt is one eviction. It has an obstacle afterwards if the pod stays for now.
type attempt struct {
	site     *nodeDrain
	pod      *cluster.Pod
	budgets  []*kube.Budget
	obstacle string
}

// choose picks the pods to evict now, no more of a budget's than it allows.
func (d Drainer) choose(sites []*nodeDrain, budgets kube.Budgets) (attempts []*attempt, _ error) {
	var refused Stuck
	for _, s := range sites {
		s.obstacles = map[*cluster.Pod]string{}
		for _, p := range s.pods {
			if p.Deleted != nil {
				continue
			}
			if problem, fix := Refusal(p, d.Rules); problem != "" {
				refused = append(refused, fmt.Sprintf("node %s: pod %s %s; %s", s.node.Name, p, problem, fix))
			}
			covering := budgets.Of(p)
			if obstacle := held(p, covering); obstacle != "" {
				s.obstacles[p] = obstacle
				continue
			}
			if len(covering) == 1 && p.Ready {
				covering[0].Status.DisruptionsAllowed--
			}
			attempts = append(attempts, &attempt{site: s, pod: p, budgets: covering})
		}
	}
	if len(refused) > 0 {
		return nil, refused
	}
	return attempts, nil
}

// only keeps a request from hitting a StatefulSet's next pod of the same name.
func only(p *cluster.Pod) *metav1.DeleteOptions {
	return &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(p.UID))}
}

func (d Drainer) evict(ctx context.Context, a *attempt) error {
	p := a.pod
	// The typed client would sleep through the Retry-After of a refusal.
	err := d.Kube.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(p.Namespace).Resource("pods").Name(p.Name).SubResource("eviction").
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name}, DeleteOptions: only(p)}).
		MaxRetries(0).Do(ctx).Error()
	switch {
	case err == nil:
		d.Log.Debug("evicted", "pod", p.String(), "node", p.Node)
	case apierrors.IsNotFound(err):
	case apierrors.IsTooManyRequests(err) && len(a.budgets) > 0:
		a.obstacle = heldBy(a.budgets[0])
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		a.obstacle = "waits for its namespace to be deleted"
	case kube.Transient(err), apierrors.IsBadRequest(err):
		a.obstacle = fmt.Sprintf("could not be evicted (%v)", err)
	default:
		return fmt.Errorf("evicting pod %s: %w", p, err)
	}
	return nil
}

// force deletes a node's held pods. They still get their grace period.
func (d Drainer) force(ctx context.Context, s *nodeDrain) error {
	for p, obstacle := range s.obstacles {
		d.Log.Warn("deleting a pod, as Force allows", "pod", p.String(), "which", obstacle)
		if err := d.Kube.CoreV1().Pods(p.Namespace).Delete(ctx, p.Name, *only(p)); kube.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("deleting pod %s: %w", p, err)
		}
	}
	return nil
}
