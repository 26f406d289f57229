package drain

import (
	"context"
	"fmt"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// attachments names, for each emptied node, a volume that a pod elsewhere may be waiting for.
// A node's status drops a volume when its detachment begins; the VolumeAttachment goes when it ends.
func (d Drainer) attachments(ctx context.Context, sites []*nodeDrain) (map[string]string, error) {
	// The volumes of the pods that stay will never detach.
	staying, emptied := map[string]bool{}, map[string]bool{}
	for _, s := range sites {
		if len(s.pods) > 0 {
			continue
		}
		emptied[s.node.Name] = true
		for _, p := range s.stay {
			for _, name := range p.Claims {
				if p.Stopped {
					break
				}
				claim, err := d.Kube.CoreV1().PersistentVolumeClaims(p.Namespace).Get(ctx, name, metav1.GetOptions{})
				if kube.IgnoreNotFound(err) != nil {
					return nil, fmt.Errorf("reading claim %s/%s: %w", p.Namespace, name, err)
				}
				if err == nil {
					staying[claim.Spec.VolumeName] = true
				}
			}
		}
	}
	attached := map[string]string{}
	if len(emptied) == 0 {
		return attached, nil
	}
	return attached, kube.Each(ctx, "volume attachments", d.Kube.StorageV1().VolumeAttachments().List, metav1.ListOptions{}, func(a *storagev1.VolumeAttachment) {
		if volume := a.Spec.Source.PersistentVolumeName; volume != nil && emptied[a.Spec.NodeName] && !staying[*volume] {
			attached[a.Spec.NodeName] = *volume
		}
	})
}
