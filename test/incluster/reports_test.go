package incluster_test

import (
	"context"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// Each TestReport rebuilds a public report of a drain or a roll that went wrong, with stand-ins.

// withPodSpec is a workload after an edit of what its pods are made from.
func withPodSpec(w lab.Workload, edit func(*corev1.PodSpec)) lab.Objects {
	objects := w.Objects()
	for _, object := range objects {
		switch o := object.(type) {
		case *appsv1.Deployment:
			edit(&o.Spec.Template.Spec)
		case *corev1.Pod:
			edit(&o.Spec)
		}
	}
	return objects
}

func selectApp(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func spreadOver(key, app string) []corev1.TopologySpreadConstraint {
	return []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selectApp(app)}}
}

func nodeNames(c *incluster.Cluster) []string {
	return strings.Fields(c.Get("get", "nodes", "-o", "jsonpath={.items[*].metadata.name}"))
}

// podsOnNode counts an app's pods in "shop", those that are stopping too. Any goroutine may call it.
func podsOnNode(t *testing.T, c *incluster.Cluster, app, node string) int {
	options := metav1.ListOptions{LabelSelector: "app=" + app, FieldSelector: "status.phase=Running,spec.nodeName=" + node}
	pods, err := c.Admin.CoreV1().Pods("shop").List(context.Background(), options)
	if err != nil {
		t.Error(err)
		return 0
	}
	return len(pods.Items)
}

// cameThrough fails the test unless the stack is green over Ready workloads, and the update did no harm.
func cameThrough(t *testing.T, v incluster.Verdict) {
	t.Helper()
	if !v.Succeeded() {
		t.Errorf("the stack is %s: %s", v.Stack, v.Reason)
	} else if len(v.Unready) > 0 {
		t.Errorf("the stack is green while %v lack a Ready pod", v.Unready)
	}
	didNoHarm(t, v)
}

func didNoHarm(t *testing.T, v incluster.Verdict) {
	t.Helper()
	for _, harm := range v.Harm() {
		t.Error(harm)
	}
}
