package component

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// Updatable reports whether this is EKS's own kube-proxy or CoreDNS, which nothing else manages.
func (c Component) Updatable() bool {
	return (c.Is == KubeProxy || c.Is == CoreDNS) && c.Owner == "" && strings.HasSuffix(c.Repository, "/eks/"+c.Is) && c.Tag != ""
}

// Version is the tag, spelt as the version of the EKS add-on that has the same image.
func (c Component) Version() addon.Version {
	return addon.Version(strings.Replace(c.Tag, "-minimal", "", 1))
}

// Behind reports whether the image is of an older release than the EKS add-on that should have set
// it. EKS keeps an image that someone set by hand, whatever version the add-on is updated to.
func (c Component) Behind(a addon.Addon) bool {
	if a.Name == "" || a.SelfManaged || a.Unfinished() {
		return false
	}
	// Only the release counts: builds of one release can share an image.
	running, err := version.ParseGeneric(c.Tag)
	if err != nil {
		return false
	}
	declared, err := version.ParseGeneric(string(a.Version))
	return err == nil && running.LessThan(declared)
}

// TagOf is the image of an add-on version. Up to 1.33, kube-proxy's has a word more.
func (c Component) TagOf(v addon.Version) string {
	if c.Is == KubeProxy && v.Minor() <= 33 {
		return strings.Replace(string(v), "-eksbuild", "-minimal-eksbuild", 1)
	}
	return string(v)
}

// SetImage changes the tag, and nothing else.
func (c Component) SetImage(ctx context.Context, k *kube.Client, tag string) error {
	pod := coreapply.PodSpec().WithContainers(coreapply.Container().WithName(c.container).WithImage(c.Repository + ":" + tag))
	// A DaemonSet has its template in the same place.
	return c.patch(ctx, k, types.StrategicMergePatchType, (&appsapply.DeploymentApplyConfiguration{}).WithSpec(
		appsapply.DeploymentSpec().WithTemplate(coreapply.PodTemplateSpec().WithSpec(pod))))
}

func (c Component) patch(ctx context.Context, k *kube.Client, kind types.PatchType, body any) error {
	patch, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if c.DaemonSet {
		_, err = k.AppsV1().DaemonSets(c.Namespace).Patch(ctx, c.Name, kind, patch, metav1.PatchOptions{})
	} else {
		_, err = k.AppsV1().Deployments(c.Namespace).Patch(ctx, c.Name, kind, patch, metav1.PatchOptions{})
	}
	if kube.Gone(err) != nil {
		return fmt.Errorf("changing %s: %w", c, err)
	}
	return nil
}

// Right is what changing the component takes.
func (c Component) Right() kube.Right {
	right := kube.Right{Verb: "patch", Group: "apps", Resource: "deployments", Namespace: c.Namespace, Name: c.Name}
	if c.DaemonSet {
		right.Resource = "daemonsets"
	}
	return right
}
