package incluster_test

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// admitSystemPods makes the API server accept or refuse new pods in kube-system, and waits until it does.
func admitSystemPods(t *testing.T, c *incluster.Cluster, admit bool) {
	t.Helper()
	level := "restricted"
	if admit {
		level = "privileged"
	}
	c.Get("label", "--overwrite", "namespace", metav1.NamespaceSystem, "pod-security.kubernetes.io/enforce="+level)

	probe := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "probe"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "probe"}}},
	}
	c.Eventually(t, func(ctx context.Context) error {
		_, err := c.Admin.CoreV1().Pods(metav1.NamespaceSystem).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		switch {
		case admit:
			return err
		case apierrors.IsForbidden(err):
			return nil
		default:
			return fmt.Errorf("a new pod is not forbidden yet: %w", err)
		}
	})
}

// Kubernetes counts a PDB again when one of its pods changes, not when the Deployment is scaled.
// Until the extra replica's pod exists, the PDB still allows an eviction that it should not.
// That usually lasts milliseconds. Here it lasts for as long as the pod is refused.
func TestNoCoreDNSPodIsEvictedBeforeItsPDBCountsTheExtraReplica(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 1}}")
	c.Deploy(t, lab.CoreDNS("v1.12.1-eksbuild.2"))
	c.Settle(t)
	watcher := c.Watch(t, incluster.Handler)

	admitSystemPods(t, c, false)
	c.Play(`
upgrade: {Version: "1.33", Nodes: {Drain: {TimeoutMinutes: 1}}}
expect: {stack: UPDATE_ROLLBACK_COMPLETE, code: NotStabilized, reason: ["pod kube-system/coredns-*kube-system/coredns *0 disruptions", 2 of *3 pods]}`)
	equal(t, "evictions without the extra replica", len(watcher.AssertClean(t).Evictions), 0)
	equal(t, "replicas after the rollback", replicas(c), "coredns=2")

	admitSystemPods(t, c, true)
	c.Settle(t)
	c.Play(`{upgrade: {Version: "1.33"}, expect: {status: Complete, scalingGroups: {web: 1.33 size 1}}}`)
	watcher.AssertClean(t)
}
