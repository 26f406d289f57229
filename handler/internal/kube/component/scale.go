package component

import (
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// scaling is the annotation of a Deployment that is scaled for the time being.
type scaling struct {
	Format int   `json:"format"`
	Before int32 `json:"before"`
	Ours   int32 `json:"ours"`
}

func scalable(c cluster.Component) bool { return !c.Scaled() && !c.DaemonSet && c.Replicas > 0 }

// Scale sets the replicas until Restore. A second call changes nothing, so the first number is never lost.
func Scale(ctx context.Context, k *kube.Client, c cluster.Component, replicas int32) error {
	if !scalable(c) {
		return nil
	}
	note, err := json.Marshal(scaling{Format: 1, Before: c.Replicas, Ours: replicas})
	if err != nil {
		return err
	}
	return setReplicas(ctx, k, c, replicas, new(string(note)))
}

// AddReplica scales up by one until Restore, and returns the workload as it then is.
func AddReplica(ctx context.Context, k *kube.Client, c cluster.Component) (kube.ScaledUp, error) {
	workload := kube.ScaledUp{Namespace: c.Namespace, PodLabels: c.PodLabels, Replicas: c.Replicas}
	if !scalable(c) {
		return workload, nil
	}
	workload.Replicas++
	return workload, Scale(ctx, k, c, workload.Replicas)
}

// RestoreAll restores each of the components, also after a failure.
func RestoreAll(ctx context.Context, k *kube.Client, components cluster.Components) error {
	var errs []error
	for _, c := range components {
		errs = append(errs, Restore(ctx, k, c))
	}
	return errors.Join(errs...)
}

// Restore puts the replicas back, unless someone else has set them since.
func Restore(ctx context.Context, k *kube.Client, c cluster.Component) error {
	if !c.Scaled() {
		return nil
	}
	replicas := c.Replicas
	var s scaling
	if json.Unmarshal([]byte(c.Undo), &s) == nil && s.Ours == c.Replicas {
		replicas = s.Before
	}
	return setReplicas(ctx, k, c, replicas, nil)
}

func setReplicas(ctx context.Context, k *kube.Client, c cluster.Component, replicas int32, note *string) error {
	var body struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Replicas int32 `json:"replicas"`
		} `json:"spec"`
	}
	body.Metadata.ResourceVersion, body.Metadata.Annotations = c.ResourceVersion, map[string]*string{cluster.UndoAnnotation: note}
	body.Spec.Replicas = replicas
	return patch(ctx, k, c, types.MergePatchType, body)
}
