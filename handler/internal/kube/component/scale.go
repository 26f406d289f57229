package component

import (
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// scaling is the note on a Deployment that is scaled temporarily.
type scaling struct {
	Format int   `json:"format"`
	Before int32 `json:"before"`
	// Ours is the number of replicas that we set. Any other is someone else's.
	Ours int32 `json:"ours"`
}

// Complete needs a number to go back to: a workload without replicas is never scaled.
func (s scaling) Complete() bool { return s.Before > 0 }

func readScaling(c cluster.Component) (scaling, error) {
	return cluster.ReadNote[scaling](cluster.AnnotationOn(c.Kind(), c.String()), c.Undo)
}

func scalable(c cluster.Component) bool { return !c.Scaled() && !c.DaemonSet && c.Replicas > 0 }

// Scale sets the replicas until Restore. A second call changes nothing, so the first number is never lost.
func Scale(ctx context.Context, k *kube.Client, c cluster.Component, replicas int32) error {
	if c.Scaled() {
		_, err := readScaling(c)
		return err
	}
	if !scalable(c) {
		return nil
	}
	note, err := json.Marshal(scaling{Format: cluster.NoteFormat, Before: c.Replicas, Ours: replicas})
	if err != nil {
		return err
	}
	return setReplicas(ctx, k, c, replicas, new(string(note)))
}

// AddReplica scales up by one until Restore, and returns the workload as it then is.
func AddReplica(ctx context.Context, k *kube.Client, c cluster.Component) (kube.ScaledUp, error) {
	workload := kube.ScaledUp{Namespace: c.Namespace, PodLabels: c.PodLabels, Replicas: c.Replicas}
	if scalable(c) {
		workload.Replicas++
	}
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
	note, err := readScaling(c)
	if err != nil {
		return err
	}
	replicas := c.Replicas
	if replicas == note.Ours {
		replicas = note.Before
	}
	return setReplicas(ctx, k, c, replicas, nil)
}

// setReplicas also sets the note, or removes it if note is nil. It fails if the workload changed since it was read.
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
	body.Metadata.ResourceVersion = c.ResourceVersion
	body.Metadata.Annotations = map[string]*string{cluster.UndoAnnotation: note}
	body.Spec.Replicas = replicas
	return patch(ctx, k, c, types.MergePatchType, body)
}
