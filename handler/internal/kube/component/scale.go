package component

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// scaling is the annotation of a Deployment that is scaled for the time being.
type scaling struct {
	Format int   `json:"format"`
	Before int32 `json:"before"`
	Ours   int32 `json:"ours"`
}

// Scaled reports whether there is a change to undo.
func (c Component) Scaled() bool { return c.undo != "" }

func (c Component) scalable() bool { return !c.Scaled() && !c.DaemonSet && c.Replicas > 0 }

// Scale sets the replicas until Restore. A second call changes nothing, so the first number is never lost.
func (c Component) Scale(ctx context.Context, k *kube.Client, replicas int32) error {
	if !c.scalable() {
		return nil
	}
	note, err := json.Marshal(scaling{Format: 1, Before: c.Replicas, Ours: replicas})
	if err != nil {
		return err
	}
	return c.setReplicas(ctx, k, replicas, new(string(note)))
}

// AddReplica scales up by one until Restore, and returns the workload as it then is.
func (c Component) AddReplica(ctx context.Context, k *kube.Client) (kube.ScaledUp, error) {
	workload := kube.ScaledUp{Namespace: c.Namespace, PodLabels: c.podLabels, Replicas: c.Replicas}
	if !c.scalable() {
		return workload, nil
	}
	workload.Replicas++
	return workload, c.Scale(ctx, k, workload.Replicas)
}

// Restore puts the replicas back, unless someone else has set them since.
func (c Component) Restore(ctx context.Context, k *kube.Client) error {
	if !c.Scaled() {
		return nil
	}
	replicas := c.Replicas
	var s scaling
	if json.Unmarshal([]byte(c.undo), &s) == nil && s.Ours == c.Replicas {
		replicas = s.Before
	}
	return c.setReplicas(ctx, k, replicas, nil)
}

func (c Component) setReplicas(ctx context.Context, k *kube.Client, replicas int32, note *string) error {
	var body struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Replicas int32 `json:"replicas"`
		} `json:"spec"`
	}
	body.Metadata.ResourceVersion, body.Metadata.Annotations = c.resourceVersion, map[string]*string{kube.UndoAnnotation: note}
	body.Spec.Replicas = replicas
	return c.patch(ctx, k, types.MergePatchType, body)
}
