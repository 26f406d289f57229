package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	annotationPrefix  = "lab.eks-upgrade.test/"
	readyAtAnnotation = annotationPrefix + "ready-at"
	// lostAnnotation carries the cause of a removal into the node's history.
	lostAnnotation = annotationPrefix + "lost"
)

// Node describes an instance that joins the cluster. Only Name is required.
type Node struct {
	Name string
	// ProviderID defaults to aws:///ZONE/ and an instance ID that is new to the lab.
	ProviderID string
	// Zone defaults to us-west-2a.
	Zone string
	// KubeletVersion defaults to v1.33.0-eks-0000000.
	KubeletVersion string
	// Labels add to or replace those of a Linux m5.xlarge in the zone.
	Labels map[string]string
	Taints []corev1.Taint
	// Capacity adds to or replaces 4 CPUs, 16Gi and 58 pods. All is allocatable.
	Capacity corev1.ResourceList
	// ReadyAfter is how long the node is registered but NotReady.
	ReadyAfter time.Duration
	// NeverReady keeps it so. For an instance that never registers, add no node.
	NeverReady bool
}

// Cause says why an instance went away.
type Cause int

const (
	// Terminated is a termination that the code under test answers for.
	Terminated Cause = iota
	// Lost is an outside loss, such as a Spot interruption or someone else's
	// scale-in. A [Report] lists its effects, but not as violations.
	Lost
)

// AddNode registers a node, and does not wait for it to be Ready.
func (l *Lab) AddNode(ctx context.Context, node Node) error {
	l.mu.Lock()
	delete(l.removed, node.Name)
	l.launched++
	serial := l.launched
	l.mu.Unlock()

	if _, err := l.system.CoreV1().Nodes().Create(ctx, node.object(serial), metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("adding node %s: %w", node.Name, err)
	}
	return nil
}

func (n Node) object(serial int) *corev1.Node {
	zone := cmp.Or(n.Zone, "us-west-2a")
	labels := map[string]string{
		corev1.LabelHostname:           n.Name,
		corev1.LabelOSStable:           "linux",
		corev1.LabelArchStable:         "amd64",
		corev1.LabelInstanceTypeStable: "m5.xlarge",
		corev1.LabelTopologyRegion:     zone[:len(zone)-1],
		corev1.LabelTopologyZone:       zone,
	}
	maps.Copy(labels, n.Labels)
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("4"),
		corev1.ResourceMemory: resource.MustParse("16Gi"),
		corev1.ResourcePods:   resource.MustParse("58"),
	}
	maps.Copy(capacity, n.Capacity)
	annotations := map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
	now := metav1.Now()
	if !n.NeverReady {
		annotations[readyAtAnnotation] = now.Add(n.ReadyAfter).Format(time.RFC3339Nano)
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: labels, Annotations: annotations},
		Spec: corev1.NodeSpec{
			ProviderID: cmp.Or(n.ProviderID, fmt.Sprintf("aws:///%s/i-%017x", zone, serial)),
			Taints:     n.Taints,
		},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("198.18.%d.%d", 128+serial/256, serial%256)},
			},
			NodeInfo: corev1.NodeSystemInfo{
				KubeletVersion:  cmp.Or(n.KubeletVersion, "v1.33.0-eks-0000000"),
				OperatingSystem: labels[corev1.LabelOSStable],
				Architecture:    labels[corev1.LabelArchStable],
			},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletStarting",
				LastHeartbeatTime: now, LastTransitionTime: now,
			}},
		},
	}
}

// RemoveNode does what follows an instance's termination, without the minutes
// that it takes on AWS: the Node is deleted, and its pods go with no grace.
// Removing a node that is already gone is not an error.
func (l *Lab) RemoveNode(ctx context.Context, name string, cause Cause) error {
	// The Node goes before its pods, so that a watcher sees what it held.
	if err := ignoreNotFound(l.deleteNode(ctx, name, cause)); err != nil {
		return fmt.Errorf("removing node %s: %w", name, err)
	}
	l.mu.Lock()
	l.removed[name] = true
	l.mu.Unlock()

	pods, err := l.system.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
	if err != nil {
		return fmt.Errorf("listing the pods of node %s: %w", name, err)
	}
	for i := range pods.Items {
		if err := l.killPod(ctx, &pods.Items[i]); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) deleteNode(ctx context.Context, name string, cause Cause) error {
	nodes := l.system.CoreV1().Nodes()
	if cause == Lost {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}}}`, lostAnnotation)
		if _, err := nodes.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	// Kubernetes waits six minutes to detach a volume that a deleted node last
	// reported in use. The lock keeps the volume driver from reporting it again.
	l.mounts.Lock()
	defer l.mounts.Unlock()
	if _, err := nodes.PatchStatus(ctx, name, []byte(`{"status":{"volumesInUse":null}}`)); err != nil {
		return err
	}
	return nodes.Delete(ctx, name, metav1.DeleteOptions{})
}

// reapOrphans kills the pods that the scheduler bound to a node as it was being
// removed. Kubernetes would leave them for 40 seconds.
func (l *Lab) reapOrphans(ctx context.Context, pods []*corev1.Pod) error {
	var errs []error
	for _, pod := range pods {
		l.mu.Lock()
		orphan := l.removed[pod.Spec.NodeName]
		l.mu.Unlock()
		if orphan && !stopped(pod) {
			errs = append(errs, l.killPod(ctx, pod))
		}
	}
	return errors.Join(errs...)
}

func (l *Lab) killPod(ctx context.Context, pod *corev1.Pod) error {
	err := l.system.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
	// A conflict means that the name already belongs to the pod's successor.
	if ignoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting pod %s of removed node %s: %w", podName(pod), pod.Spec.NodeName, err)
	}
	return nil
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
