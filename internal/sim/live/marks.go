package live

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// handlerPrefix begins the keys of the handler's taints and annotations.
const handlerPrefix = "eks-upgrade/"

// Marks describes the handler's temporary changes to nodes and Deployments.
func Marks(ctx context.Context, client kubernetes.Interface) (marks []string, _ error) {
	note := func(kind string, o metav1.ObjectMeta, spec string) {
		if text := fmt.Sprint(o.Annotations, o.Labels[corev1.LabelNodeExcludeBalancers], spec); strings.Contains(text, handlerPrefix) {
			marks = append(marks, fmt.Sprint(kind, " ", o.Name, " ", text))
		}
	}
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, n := range nodes.Items {
		note("node", n.ObjectMeta, fmt.Sprint(n.Spec.Taints))
	}
	deployments, err := client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, d := range deployments.Items {
		note("deployment", d.ObjectMeta, "")
	}
	return marks, nil
}
