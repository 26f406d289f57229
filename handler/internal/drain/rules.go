package drain

import (
	"fmt"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// These are kubectl's rules. Its own filters are private, and make a call for each DaemonSet pod.

// leftBehind reports whether a node may go with the pod still on it.
func leftBehind(p *cluster.Pod, n *cluster.Node) bool {
	return !p.Movable() || stuckOnDeadNode(p, n) || cameBack(p, n)
}

// stuckOnDeadNode is a pod that has no kubelet to confirm its end.
func stuckOnDeadNode(p *cluster.Pod, n *cluster.Node) bool {
	return p.Deleted != nil && !n.Ready() && time.Since(p.Deleted.Time) > 0
}

// cameBack is a pod that was put on the node in spite of the cordon. Evicting it would never end.
func cameBack(p *cluster.Pod, n *cluster.Node) bool {
	cutoff := n.Marks().Cutoff
	return p.Deleted == nil && p.IgnoresCordons() && !cutoff.IsZero() && p.Created.After(cutoff)
}

// Refusal is why the rules forbid evicting a pod, with the fix, or empty.
func Refusal(p *cluster.Pod, rules spec.Drain) (problem, fix string) {
	switch {
	case p.Owner == nil && rules.BarePods != spec.Evict:
		return "has no controller to start it again", "delete it, or set Nodes.Drain.BarePods to Evict"
	case p.LocalData && rules.LocalData != spec.Evict:
		return "has data in an emptyDir volume", "move it, or set Nodes.Drain.LocalData to Evict"
	default:
		return "", ""
	}
}

// held is why budgets forbid evicting a pod now, or empty. It spares the API server requests that
// it would refuse; the API server still decides. An unready pod is always worth asking about.
func held(p *cluster.Pod, budgets []*kube.Budget) string {
	switch {
	case len(budgets) > 1:
		return fmt.Sprintf("is under two budgets, %s and %s, which Kubernetes cannot evict; narrow one's selector", budgets[0], budgets[1])
	case len(budgets) == 1 && p.Ready && budgets[0].Status.DisruptionsAllowed <= 0:
		return heldBy(budgets[0])
	default:
		return ""
	}
}

func heldBy(b *kube.Budget) string {
	fix := "add a replica or relax the budget"
	if b.ShortOfPods() {
		fix = fmt.Sprintf("only %d of its %d pods are Ready, so see their controller's events for why, or relax the budget", b.Status.CurrentHealthy, b.Status.ExpectedPods)
	}
	return fmt.Sprintf("is held by budget %s (0 disruptions allowed); %s", b, fix)
}
