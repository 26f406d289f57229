package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

const (
	ebsDriver         = "ebs.csi.aws.com"
	attacherFinalizer = "external-attacher/ebs-csi-aws-com"
)

// volumeDriver answers Kubernetes' attach/detach controller as a kubelet and the
// EBS driver would, which gives the real order after a pod stops: the volume
// leaves the node's volumesInUse, then its volumesAttached, and the
// VolumeAttachment goes last. Unmounting and detaching take half the delay each.
type volumeDriver struct {
	client    kubernetes.Interface
	halfDelay time.Duration
	// By attachment: when a pod last used it, and when it was last not being deleted.
	used, wanted map[types.UID]time.Time
}

func newVolumeDriver(client kubernetes.Interface, detachDelay time.Duration) *volumeDriver {
	return &volumeDriver{
		client: client, halfDelay: detachDelay / 2,
		used: map[types.UID]time.Time{}, wanted: map[types.UID]time.Time{},
	}
}

func (d *volumeDriver) step(ctx context.Context, pods []*corev1.Pod, nodes []*corev1.Node, volumes []*corev1.PersistentVolume, attachments []*storagev1.VolumeAttachment) error {
	now := time.Now()
	var errs []error
	mounted := map[string][]corev1.UniqueVolumeName{}
	for _, attachment := range attachments {
		errs = append(errs, d.serve(ctx, attachment, now))

		i := slices.IndexFunc(volumes, func(v *corev1.PersistentVolume) bool { return v.Name == attachedVolume(attachment) })
		if i < 0 || volumes[i].Spec.CSI == nil {
			continue
		}
		volume, node := volumes[i], attachment.Spec.NodeName
		if slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return p.Spec.NodeName == node && uses(p, volume) }) {
			d.used[attachment.UID] = now
		}
		if now.Sub(d.used[attachment.UID]) <= d.halfDelay {
			name := "kubernetes.io/csi/" + volume.Spec.CSI.Driver + "^" + volume.Spec.CSI.VolumeHandle
			mounted[node] = append(mounted[node], corev1.UniqueVolumeName(name))
		}
	}
	for _, node := range nodes {
		errs = append(errs, d.reportMounts(ctx, node, mounted[node.Name]))
	}
	return errors.Join(errs...)
}

// serve attaches at once, and detaches after a while.
func (d *volumeDriver) serve(ctx context.Context, attachment *storagev1.VolumeAttachment, now time.Time) error {
	patch := func(body string, subresource ...string) error {
		_, err := d.client.StorageV1().VolumeAttachments().Patch(ctx, attachment.Name, types.MergePatchType, []byte(body), metav1.PatchOptions{}, subresource...)
		return ignoreNotFound(err)
	}
	if attachment.DeletionTimestamp != nil {
		if now.Sub(d.wanted[attachment.UID]) < d.halfDelay {
			return nil
		}
		return patch(`{"metadata":{"finalizers":null}}`)
	}
	d.wanted[attachment.UID] = now
	if attachment.Status.Attached {
		return nil
	}
	if err := patch(fmt.Sprintf(`{"metadata":{"finalizers":[%q]}}`, attacherFinalizer)); err != nil {
		return err
	}
	return patch(`{"status":{"attached":true}}`, "status")
}

func (d *volumeDriver) reportMounts(ctx context.Context, node *corev1.Node, mounted []corev1.UniqueVolumeName) error {
	slices.Sort(mounted)
	if slices.Equal(node.Status.VolumesInUse, mounted) {
		return nil
	}
	list, err := json.Marshal(mounted)
	if err != nil {
		return err
	}
	_, err = d.client.CoreV1().Nodes().PatchStatus(ctx, node.Name, fmt.Appendf(nil, `{"status":{"volumesInUse":%s}}`, list))
	return ignoreNotFound(err)
}

func uses(pod *corev1.Pod, volume *corev1.PersistentVolume) bool {
	claim := volume.Spec.ClaimRef
	if claim == nil || claim.Namespace != pod.Namespace || stopped(pod) {
		return false
	}
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
	})
}

func attachedVolume(attachment *storagev1.VolumeAttachment) string {
	if name := attachment.Spec.Source.PersistentVolumeName; name != nil {
		return *name
	}
	return attachment.Name
}
