package drain

import (
	"context"
	"fmt"

	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// attachedVolumes names, for each emptied node, the volumes that a pod elsewhere may be waiting for.
// A node's status drops a volume when its detachment begins; the VolumeAttachment goes when it ends.
func (d Drainer) attachedVolumes(ctx context.Context, drains []*nodeDrain) (map[string][]string, error) {
	emptied := map[string]bool{}
	var staying []*cluster.Pod
	for _, n := range drains {
		if len(n.leaving) == 0 {
			emptied[n.node.Name] = true
			staying = append(staying, n.staying...)
		}
	}
	if len(emptied) == 0 {
		return nil, nil
	}
	neverDetached, err := d.volumesInUse(ctx, staying)
	if err != nil {
		return nil, err
	}
	attached := map[string][]string{}
	list := d.Kube.StorageV1().VolumeAttachments().List
	err = kube.Each(ctx, "volume attachments", list, metav1.ListOptions{}, func(a *storagev1.VolumeAttachment) {
		node := a.Spec.NodeName
		volume := a.Spec.Source.PersistentVolumeName
		if volume != nil && emptied[node] && !neverDetached[*volume] {
			attached[node] = append(attached[node], *volume)
		}
	})
	return attached, err
}

// volumesInUse finds the persistent volumes of those pods that have not stopped.
func (d Drainer) volumesInUse(ctx context.Context, pods []*cluster.Pod) (map[string]bool, error) {
	volumes := map[string]bool{}
	for _, p := range pods {
		if p.Stopped {
			continue
		}
		for _, name := range p.Claims {
			claim, err := d.Kube.CoreV1().PersistentVolumeClaims(p.Namespace).Get(ctx, name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("reading PersistentVolumeClaim %s/%s: %w", p.Namespace, name, err)
			}
			volumes[claim.Spec.VolumeName] = true
		}
	}
	return volumes, nil
}
