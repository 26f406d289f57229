package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// Nodes lists all nodes.
func (c *Client) Nodes(ctx context.Context) (nodes []*cluster.Node, _ error) {
	err := Each(ctx, "nodes", c.CoreV1().Nodes().List, metav1.ListOptions{}, func(n *corev1.Node) {
		// These two are most of a node's size.
		n.ManagedFields = nil
		n.Status.Images = nil
		nodes = append(nodes, &cluster.Node{Node: *n})
	})
	return nodes, err
}
