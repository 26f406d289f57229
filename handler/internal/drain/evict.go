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

// eviction is one request to evict a pod.
type eviction struct {
	from *nodeDrain
	pod  *cluster.Pod
	pdbs []*kube.PDB
	// refusal is set by evict if the pod stays for now.
	refusal *BlockedPod
}

// choose picks the pods to evict now: for each PDB, no more than it allows.
// If the rules forbid evicting some pod, it picks none.
func (d Drainer) choose(drains []*nodeDrain, pdbs kube.PDBs) ([]*eviction, error) {
	var (
		evictions []*eviction
		refused   []BlockedPod
	)
	for _, n := range drains {
		n.blocked = map[*cluster.Pod]BlockedPod{}
		for _, p := range n.leaving {
			if p.Deleted != nil {
				continue
			}
			if reason := forbiddenByRules(p, d.Rules); reason != "" {
				refused = append(refused, BlockedPod{Pod: p, Reason: reason})
				continue
			}
			covering := pdbs.Of(p)
			if reason := forbiddenByPDBs(p, covering); reason != "" {
				n.blocked[p] = BlockedPod{Pod: p, Reason: reason, PDBs: covering}
				continue
			}
			if len(covering) == 1 && p.Ready {
				covering[0].Status.DisruptionsAllowed--
			}
			evictions = append(evictions, &eviction{from: n, pod: p, pdbs: covering})
		}
	}
	if len(refused) > 0 {
		return nil, Stuck{Refused: refused}
	}
	return evictions, nil
}

// sameUID keeps a request from hitting a StatefulSet's next pod of the same name.
func sameUID(p *cluster.Pod) *metav1.DeleteOptions {
	return &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(p.UID))}
}

func (d Drainer) evict(ctx context.Context, e *eviction) error {
	p := e.pod
	body := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name}, DeleteOptions: sameUID(p)}
	// The typed client would sleep through the Retry-After of a refusal.
	err := d.Kube.PolicyV1().RESTClient().Post().
		AbsPath("/api/v1").Namespace(p.Namespace).Resource("pods").Name(p.Name).SubResource("eviction").
		Body(body).MaxRetries(0).Do(ctx).Error()
	switch {
	case err == nil:
		d.Log.Debug("evicted", "pod", p.String(), "node", p.Node)
	case apierrors.IsNotFound(err):
	case apierrors.IsTooManyRequests(err) && len(e.pdbs) > 0:
		e.refusal = &BlockedPod{Pod: p, Reason: NoDisruptionsAllowed, PDBs: e.pdbs}
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		e.refusal = &BlockedPod{Pod: p, Reason: NamespaceTerminating, PDBs: e.pdbs}
	case kube.Transient(err), apierrors.IsBadRequest(err):
		e.refusal = &BlockedPod{Pod: p, Reason: EvictionFailed, PDBs: e.pdbs, Err: err}
	default:
		return fmt.Errorf("evicting pod %s: %w", p, err)
	}
	return nil
}

// deletePods deletes pods that cannot be evicted. They still get their grace period.
func (d Drainer) deletePods(ctx context.Context, pods []BlockedPod) error {
	for _, blocked := range pods {
		p := blocked.Pod
		problem, _ := blocked.explain()
		d.Log.Warn("deleting a pod, as Force allows", "pod", p.String(), "which", problem)
		err := d.Kube.CoreV1().Pods(p.Namespace).Delete(ctx, p.Name, *sameUID(p))
		alreadyGone := apierrors.IsNotFound(err) || apierrors.IsConflict(err)
		if err != nil && !alreadyGone {
			return fmt.Errorf("deleting pod %s: %w", p, err)
		}
	}
	return nil
}
