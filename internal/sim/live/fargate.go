package live

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

func onFargate(pod *corev1.Pod) bool { return pod.Spec.SchedulerName == manifest.FargateScheduler }

// placeOnFargate gives a pod a node of its own, with the control plane's minor. It may be called twice for one pod.
func (c *Cluster) placeOnFargate(pod *corev1.Pod) error {
	cluster := c.world.Load().Snapshot(c.name)
	if cluster == nil {
		return nil
	}
	node := fargateNode("fargate-"+string(pod.UID), cluster.Version)
	if _, err := c.client.CoreV1().Nodes().Create(c.ctx, node, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("making a Fargate node for pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: node.Name}}
	return ignoreGone(c.client.CoreV1().Pods(pod.Namespace).Bind(c.ctx, binding, metav1.CreateOptions{}))
}

func (c *Cluster) releaseFargateNode(gone *corev1.Pod) {
	if onFargate(gone) && gone.Spec.NodeName != "" {
		c.removeNode(gone.Spec.NodeName)
	}
}

func fargateNode(name string, kubelet minor.Version) *corev1.Node {
	room := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{manifest.ComputeType: manifest.Fargate, corev1.LabelHostname: name}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: manifest.ComputeType, Value: manifest.Fargate, Effect: corev1.TaintEffectNoSchedule}}},
		Status:     readyStatus(room, kubelet),
	}
}
