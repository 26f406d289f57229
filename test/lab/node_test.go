package lab

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func tookAtLeast(t *testing.T, what string, began time.Time, least time.Duration) {
	t.Helper()
	if took := time.Since(began); took < least {
		t.Errorf("%s took %s, want at least %s", what, took, least)
	}
}

func awaitPod(t *testing.T, l *Lab, namespace, name string, wanted func(*corev1.Pod) bool) {
	t.Helper()
	l.Eventually(t, func(ctx context.Context) error {
		pod, err := l.Admin.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
		if err == nil && !wanted(pod) {
			err = fmt.Errorf("pod %s is %+v", name, pod.Status)
		}
		return err
	})
}

func TestNodesAndPods(t *testing.T) {
	t.Parallel()
	const delay = time.Second
	l := Start(t, WithDetachDelay(delay))

	t.Run("nodes join late or never", func(t *testing.T) {
		l.Deploy(t, KubeProxy("v1.32.0-minimal-eksbuild.2"), AWSNode("v1.19.5-eksbuild.1"), CoreDNS("v1.11.4-eksbuild.2"), ClusterAutoscaler("v1.32.0"))
		began := time.Now()
		must(t, l.AddNode(t.Context(), Node{Name: "never", NeverReady: true}))
		must(t, l.AddNode(t.Context(), Node{
			Name: "late", ReadyAfter: delay, Zone: "eu-west-1b", ProviderID: "aws:///eu-west-1b/i-0abc", KubeletVersion: "v1.32.3-eks-473151a",
		}))
		l.Settle(t)
		tookAtLeast(t, "joining", began, delay)
		equal(t, "nodes",
			kubectl(t, l, "get", "nodes", `-o=jsonpath={range .items[*]}{.spec.providerID} {.status.nodeInfo.kubeletVersion} {.status.conditions[0].status};{end}`),
			"aws:///eu-west-1b/i-0abc v1.32.3-eks-473151a True;aws:///us-west-2a/i-00000000000000001 v1.33.0-eks-0000000 False;")
		equal(t, "system pods", len(podsIn(t, l, metav1.NamespaceSystem)), 7)

		must(t, l.RemoveNode(t.Context(), "never", Terminated))
		must(t, l.RemoveNode(t.Context(), "never", Terminated))
		l.Settle(t)
		equal(t, "system pods after a removal", len(podsIn(t, l, metav1.NamespaceSystem)), 5)
	})

	t.Run("pods take their time and keep their finalizers", func(t *testing.T) {
		began := time.Now()
		l.Deploy(t, BarePod{Namespace: "slow", Name: "p", Pod: Pod{StartDelay: delay, StopDelay: delay, Finalizers: []string{"example.com/hold"}}})
		awaitPod(t, l, "slow", "p", healthy)
		tookAtLeast(t, "starting", began, delay)

		kubectl(t, l, "annotate", "-n=slow", "pod/p", UnreadyAnnotation+"=true")
		awaitPod(t, l, "slow", "p", func(p *corev1.Pod) bool { return !healthy(p) })

		began = time.Now()
		must(t, l.Admin.CoreV1().Pods("slow").Delete(t.Context(), "p", metav1.DeleteOptions{}))
		awaitPod(t, l, "slow", "p", func(p *corev1.Pod) bool { return *p.DeletionGracePeriodSeconds == 0 })
		tookAtLeast(t, "stopping", began, delay)
		kubectl(t, l, "patch", "-n=slow", "pod/p", "--type=merge", `-p={"metadata":{"finalizers":null}}`)
		equal(t, "pods once released", len(podsIn(t, l, "slow")), 0)
	})

	t.Run("a volume follows its pod within the zone", func(t *testing.T) {
		awaitVolume := func(node string) {
			t.Helper()
			l.Eventually(t, func(ctx context.Context) error {
				n, err := l.Admin.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{})
				if err == nil && (len(n.Status.VolumesAttached) != 1 || len(n.Status.VolumesInUse) != 1) {
					err = fmt.Errorf("node %s has %v attached and %v in use", node, n.Status.VolumesAttached, n.Status.VolumesInUse)
				}
				return err
			})
		}
		must(t, l.AddNode(t.Context(), Node{Name: "c1", Zone: "eu-west-1c"}))
		l.Deploy(t, StatefulPod{Namespace: "data", Name: "db", Zone: "eu-west-1c"})
		awaitVolume("c1")
		must(t, l.AddNode(t.Context(), Node{Name: "c2", Zone: "eu-west-1c"}))
		kubectl(t, l, "cordon", "c1")
		l.Settle(t)

		watcher := l.Watch(t, AdminUser)
		began := time.Now()
		evict(t, l.Admin, podsIn(t, l, "data")[0])
		awaitVolume("c2")
		tookAtLeast(t, "detaching", began, delay-2*agentInterval)
		must(t, l.RemoveNode(t.Context(), "c1", Terminated))
		watcher.AssertClean(t)

		must(t, l.AddNode(t.Context(), Node{Name: "c3", Zone: "eu-west-1c"}))
		must(t, l.RemoveNode(t.Context(), "c2", Terminated))
		equal(t, "violations", watcher.Report(t).Violations(), []string{
			"node c2 was removed with pods [data/db-0]", "node c2 was removed with volumes [data-db] attached",
		})
		awaitVolume("c3")
	})
}
