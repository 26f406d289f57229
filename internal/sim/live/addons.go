package live

import (
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// followAddons has an update of one of the three core add-ons change its workload's image, as EKS does.
func (c *Cluster) followAddons() func(journal.Entry) {
	before := map[*journal.Change]string{}
	return func(entry journal.Entry) {
		switch e := entry.(type) {
		case *journal.Change:
			if cluster := c.world.Load().Snapshot(c.name); e.Kind == journal.Addon && cluster != nil {
				before[e] = cluster.Addons[e.Name].Version
			}
		case journal.Outcome:
			if from := before[e.Change]; from != "" && !e.Change.Failed {
				c.report(ignoreGone(c.setImage(e.Change.Name, from, e.Change.To)))
				c.pace.stir()
			}
		}
	}
}

func (c *Cluster) setImage(addon, from, to string) error {
	switch addon {
	case "coredns":
		return c.setDeploymentImage(addon, from, to)
	case "kube-proxy":
		return c.setDaemonSetImage(addon, from, to)
	case "vpc-cni":
		return c.setDaemonSetImage("aws-node", from, to)
	}
	return nil
}

func (c *Cluster) setDeploymentImage(name, from, to string) error {
	deployments := c.client.AppsV1().Deployments(metav1.NamespaceSystem)
	d, err := deployments.Get(c.ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	patch, err := json.Marshal(appsapply.Deployment(name, d.Namespace).WithSpec(appsapply.DeploymentSpec().WithTemplate(retagged(d.Spec.Template, from, to))))
	if err == nil {
		_, err = deployments.Patch(c.ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

// setDaemonSetImage replaces no pod. That takes no pod of a workload away, and would be most of a rehearsal's work.
func (c *Cluster) setDaemonSetImage(name, from, to string) error {
	sets := c.client.AppsV1().DaemonSets(metav1.NamespaceSystem)
	set, err := sets.Get(c.ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	spec := appsapply.DaemonSetSpec().
		WithTemplate(retagged(set.Spec.Template, from, to)).
		WithUpdateStrategy(appsapply.DaemonSetUpdateStrategy().WithType(appsv1.OnDeleteDaemonSetStrategyType))
	patch, err := json.Marshal(appsapply.DaemonSet(name, set.Namespace).WithSpec(spec))
	if err == nil {
		_, err = sets.Patch(c.ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

// retagged changes the containers that run the add-on's old version. EKS keeps an image that was set by hand.
func retagged(template corev1.PodTemplateSpec, from, to string) *coreapply.PodTemplateSpecApplyConfiguration {
	spec := coreapply.PodSpec()
	for _, container := range template.Spec.Containers {
		image, _, _ := strings.Cut(container.Image, "@")
		colon := strings.LastIndex(image, ":")
		if colon >= 0 && sameRelease(image[colon+1:], from) {
			spec.WithContainers(coreapply.Container().WithName(container.Name).WithImage(image[:colon+1] + to))
		}
	}
	return coreapply.PodTemplateSpec().WithSpec(spec)
}

// sameRelease passes over the build, and the "-minimal" in kube-proxy's tags.
func sameRelease(tag, addonVersion string) bool {
	running, err := version.ParseGeneric(tag)
	if err != nil {
		return false
	}
	order, err := running.Compare(addonVersion)
	return err == nil && order == 0
}
