package replica

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
)

// volumes gives each captured one with its claim. A pod that has a node has its volumes too:
// one that could not be read is made up, and reaches every node.
func volumes(k *capture.Kubernetes, running []runtime.Object) (objects []runtime.Object) {
	all := slices.Clone(k.Volumes)
	bound := map[types.NamespacedName]bool{}
	for _, v := range all {
		bound[types.NamespacedName{Namespace: v.ClaimNamespace, Name: v.ClaimName}] = true
	}
	for _, claim := range claimsInUse(running) {
		if !bound[claim] {
			bound[claim] = true
			all = append(all, capture.Volume{Name: fmt.Sprint("not-captured-", len(all)), ClaimNamespace: claim.Namespace, ClaimName: claim.Name})
		}
	}
	for _, v := range all {
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: v.ClaimNamespace, Name: v.ClaimName},
			Spec:       claimSpec(),
		}
		claim.Spec.VolumeName = v.Name
		objects = append(objects, volume(v), claim)
	}
	return objects
}

func claimsInUse(running []runtime.Object) (claims []types.NamespacedName) {
	for _, o := range running {
		pod, ok := o.(*corev1.Pod)
		if !ok || (pod.Annotations[manifest.Node] == "" && pod.Spec.NodeName == "") {
			continue
		}
		for _, v := range pod.Spec.Volumes {
			if v.PersistentVolumeClaim != nil {
				claims = append(claims, types.NamespacedName{Namespace: pod.Namespace, Name: v.PersistentVolumeClaim.ClaimName})
			}
		}
	}
	return claims
}

func claimSpec() corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}
}

func volume(v capture.Volume) *corev1.PersistentVolume {
	claim := claimSpec()
	spec := corev1.PersistentVolumeSpec{
		AccessModes: claim.AccessModes,
		Capacity:    claim.Resources.Requests,
		ClaimRef:    &corev1.ObjectReference{Namespace: v.ClaimNamespace, Name: v.ClaimName},
	}
	if v.Affinity != nil {
		spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: v.Affinity}
	}
	switch {
	case v.Local:
		spec.Local = &corev1.LocalVolumeSource{Path: "/not-captured"}
	case v.HostPath:
		spec.HostPath = &corev1.HostPathVolumeSource{Path: "/not-captured"}
	default:
		spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "not-captured.invalid", VolumeHandle: v.Name}
	}
	return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: v.Name}, Spec: spec}
}
