// Package karpenter reads the node pools of Karpenter and of EKS Auto Mode, which replace their
// own nodes, and holds Karpenter back until it is their turn.
package karpenter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

var (
	nodePools   = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}
	nodeClasses = schema.GroupVersionResource{Group: "karpenter.k8s.aws", Version: "v1", Resource: "ec2nodeclasses"}
)

type pool struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template struct {
			Spec struct {
				NodeClassRef struct {
					Group string `json:"group"`
					Name  string `json:"name"`
				} `json:"nodeClassRef"`
			} `json:"spec"`
		} `json:"template"`
		Disruption struct {
			Budgets []budget `json:"budgets"`
		} `json:"disruption"`
	} `json:"spec"`
}

type budget struct {
	Nodes    string   `json:"nodes"`
	Reasons  []string `json:"reasons,omitempty"`
	Schedule string   `json:"schedule,omitempty"`
}

func (b budget) stopsDrift() bool {
	return strings.TrimSuffix(b.Nodes, "%") == "0" && b.Schedule == "" && (len(b.Reasons) == 0 || slices.Contains(b.Reasons, "Drifted"))
}

// ourBudget is the index of the last budget that BlockDrift could have added, or -1.
func ourBudget(budgets []budget) int {
	for i, b := range slices.Backward(budgets) {
		if b.stopsDrift() && len(b.Reasons) == 1 {
			return i
		}
	}
	return -1
}

type class struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Role    string `json:"role"`
		Profile string `json:"instanceProfile"`
		Terms   []struct {
			Alias string `json:"alias"`
		} `json:"amiSelectorTerms"`
	} `json:"spec"`
}

// Observe lists the pools. A cluster without Karpenter has none.
func Observe(ctx context.Context, k *kube.Client) ([]cluster.Pool, error) {
	objects, err := list[pool](ctx, k, nodePools)
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	classes, err := list[class](ctx, k, nodeClasses)
	pools := make([]cluster.Pool, len(objects))
	for i, o := range objects {
		ref := o.Spec.Template.Spec.NodeClassRef
		p := cluster.Pool{
			Name: o.Name, AutoMode: ref.Group == "eks.amazonaws.com", DriftBlocked: o.Annotations[cluster.UndoAnnotation] != "",
			Class: ref.Name, ResourceVersion: o.ResourceVersion, HasAnnotations: o.Annotations != nil, DriftBudget: ourBudget(o.Spec.Disruption.Budgets),
		}
		if !p.DriftBlocked && slices.ContainsFunc(o.Spec.Disruption.Budgets, budget.stopsDrift) {
			p.Fixed = "its disruption budget allows no drift"
		}
		for _, c := range classes {
			if c.Name != ref.Name || p.AutoMode {
				continue
			}
			if p.Role, p.Profile = c.Spec.Role, c.Spec.Profile; len(c.Spec.Terms) == 1 {
				p.Alias = c.Spec.Terms[0].Alias
			}
			if p.Alias == "" {
				p.Fixed = "EC2NodeClass " + c.Name + " pins its AMI"
			}
		}
		pools[i] = p
	}
	return pools, err
}

func list[T pool | class](ctx context.Context, k *kube.Client, resource schema.GroupVersionResource) (objects []T, _ error) {
	var unreadable error
	err := kube.Each(ctx, resource.Resource, k.Dynamic.Resource(resource).List, metav1.ListOptions{}, func(u *unstructured.Unstructured) {
		var o T
		unreadable = errors.Join(unreadable, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &o))
		objects = append(objects, o)
	})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return objects, errors.Join(err, unreadable)
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

const (
	budgetsPath = "/spec/disruption/budgets"
	notePath    = "/metadata/annotations/eks-upgrade~1undo"
)

// BlockDrift adds a budget that allows no replacement for drift.
func BlockDrift(ctx context.Context, k *kube.Client, p cluster.Pool) error {
	if p.DriftBlocked || !p.CanBlockDrift() {
		return nil
	}
	var steps []operation
	if !p.HasAnnotations {
		steps = append(steps, operation{"add", "/metadata/annotations", struct{}{}})
	}
	return patch(ctx, k, p, append(steps,
		operation{"add", notePath, `{"format":1,"driftHeld":true}`},
		operation{"add", budgetsPath + "/-", budget{Nodes: "0", Reasons: []string{"Drifted"}}},
	))
}

// AllowDrift takes that budget out again, and leaves the user's as they are now.
func AllowDrift(ctx context.Context, k *kube.Client, p cluster.Pool) error {
	if !p.DriftBlocked {
		return nil
	}
	steps := []operation{{Op: "remove", Path: notePath}}
	if p.DriftBudget >= 0 {
		steps = append(steps, operation{Op: "remove", Path: fmt.Sprintf("%s/%d", budgetsPath, p.DriftBudget)})
	}
	return patch(ctx, k, p, steps)
}

func patch(ctx context.Context, k *kube.Client, p cluster.Pool, steps []operation) error {
	// Naming the version that was read turns a lost race into a conflict, which is tried again.
	body, err := json.Marshal(append(steps, operation{"replace", "/metadata/resourceVersion", p.ResourceVersion}))
	if err == nil {
		_, err = k.Dynamic.Resource(nodePools).Patch(ctx, p.Name, types.JSONPatchType, body, metav1.PatchOptions{})
	}
	if kube.IgnoreNotFound(err) != nil {
		return fmt.Errorf("changing NodePool %s: %w", p.Name, err)
	}
	return nil
}

// Permission is what holding a pool takes.
func Permission() kube.Permission {
	return kube.Permission{Verb: "patch", Group: nodePools.Group, Resource: nodePools.Resource}
}
