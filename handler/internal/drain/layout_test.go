package drain

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

func layoutOf(pods ...*corev1.Pod) Layout {
	var observed []*cluster.Pod
	for _, p := range pods {
		observed = append(observed, cluster.NewPod(p))
	}
	return NewLayout(observed)
}

func TestOnePerOwner(t *testing.T) {
	type pods = []*corev1.Pod
	for name, test := range map[string]struct {
		pods      pods
		bDraining bool
		want      string
	}{
		"two workloads":                 {pods: pods{readyPod("cart-1", "a"), readyPod("search-1", "b")}, want: "ab"},
		"one workload":                  {pods: pods{readyPod("cart-1", "a"), readyPod("cart-2", "b")}, want: "a"},
		"a drain that has begun":        {pods: pods{readyPod("cart-1", "a"), readyPod("cart-2", "b")}, bDraining: true, want: "b"},
		"a replacement is pending":      {pods: pods{readyPod("cart-1", "a"), readyPod("cart-2", "", notReady)}, want: "b"},
		"another pod is terminating":    {pods: pods{readyPod("cart-1", "a"), readyPod("cart-2", "c", terminating)}, want: "b"},
		"the pod that is not Ready":     {pods: pods{readyPod("cart-1", "a"), readyPod("cart-2", "b", notReady)}, want: "b"},
		"a finished pod disrupts none":  {pods: pods{readyPod("cart-1", "a"), readyPod("cart-2", "c", notReady, finished)}, want: "ab"},
		"DaemonSets and bare pods pass": {pods: pods{readyPod("logs-1", "a", daemon), readyPod("logs-2", "b", daemon), readyPod("x-1", "b", bare)}, want: "ab"},
	} {
		t.Run(name, func(t *testing.T) {
			b := readyNode("b")
			if test.bDraining {
				b.Spec.Unschedulable = true
				b.Annotations = map[string]string{cluster.UndoAnnotation: `{"format":1,"draining":"2026-06-01T09:00:00Z"}`}
			}
			var got strings.Builder
			for _, n := range layoutOf(test.pods...).OnePerOwner([]*cluster.Node{readyNode("a"), b}) {
				got.WriteString(n.Name)
			}
			if got.String() != test.want {
				t.Errorf("picked %q, want %q", got.String(), test.want)
			}
		})
	}
}
