package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// Pods lists the pods on one node, or with an empty name all pods.
func (c *Client) Pods(ctx context.Context, node string) (pods []*cluster.Pod, _ error) {
	var options metav1.ListOptions
	if node != "" {
		options.FieldSelector = "spec.nodeName=" + node
	}
	err := Each(ctx, "pods", c.CoreV1().Pods("").List, options, func(p *corev1.Pod) { pods = append(pods, cluster.NewPod(p)) })
	return pods, err
}
