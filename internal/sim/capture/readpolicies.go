package capture

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
)

func (k *kubeReader) readBudgets(ctx context.Context) error {
	return each(ctx, k.client.PolicyV1().PodDisruptionBudgets("").List, func(from *policyv1.PodDisruptionBudget) {
		k.seen.Budgets = append(k.seen.Budgets, newBudget(from))
	})
}

func newBudget(from *policyv1.PodDisruptionBudget) Budget {
	b := Budget{Meta: Meta{Namespace: from.Namespace, Name: from.Name}, Spec: from.Spec}
	allowed := meta.FindStatusCondition(from.Status.Conditions, policyv1.DisruptionAllowedCondition)
	b.SyncFailed = allowed != nil && allowed.Reason == policyv1.SyncFailedReason
	// After a failure the status still has the last numbers that were right.
	if from.Status.ExpectedPods > 0 && !b.SyncFailed {
		b.DesiredHealthy = new(from.Status.DesiredHealthy)
	}
	return b
}

func (k *kubeReader) readVolumes(ctx context.Context) error {
	return each(ctx, k.client.CoreV1().PersistentVolumes().List, func(from *corev1.PersistentVolume) {
		claim := from.Spec.ClaimRef
		if claim == nil || from.Status.Phase != corev1.VolumeBound {
			return
		}
		k.seen.Volumes = append(k.seen.Volumes, Volume{
			Name:           from.Name,
			ClaimNamespace: claim.Namespace,
			ClaimName:      claim.Name,
			Local:          from.Spec.Local != nil,
			HostPath:       from.Spec.HostPath != nil,
			Affinity:       ptr.Deref(from.Spec.NodeAffinity, corev1.VolumeNodeAffinity{}).Required,
		})
	})
}

// readWebhooksAndServices keeps both or neither, since a webhook without its Service looks dead.
func (k *kubeReader) readWebhooksAndServices(ctx context.Context) error {
	webhooks, err := k.listWebhooks(ctx)
	if err != nil {
		return err
	}
	err = each(ctx, k.client.CoreV1().Services("").List, func(from *corev1.Service) {
		servesWebhook := slices.ContainsFunc(webhooks, func(w Webhook) bool {
			return w.Service != nil && w.Service.Namespace == from.Namespace && w.Service.Name == from.Name
		})
		if !servesWebhook && from.Spec.Type != corev1.ServiceTypeLoadBalancer && from.Spec.Type != corev1.ServiceTypeNodePort {
			return
		}
		k.seen.Services = append(k.seen.Services, Service{
			Meta:              Meta{Namespace: from.Namespace, Name: from.Name, Annotations: meaningfulAnnotations(from.Annotations)},
			Type:              from.Spec.Type,
			LoadBalancerClass: from.Spec.LoadBalancerClass,
			Selector:          from.Spec.Selector,
		})
	})
	if err == nil {
		k.seen.Webhooks = webhooks
	}
	return err
}

// listWebhooks does not tell mutating ones from validating ones. Either can refuse a pod.
func (k *kubeReader) listWebhooks(ctx context.Context) (webhooks []Webhook, _ error) {
	add := func(w Webhook, policy *admissionv1.FailurePolicyType, service *admissionv1.ServiceReference, conditions []admissionv1.MatchCondition) {
		w.FailsOpen = ptr.Deref(policy, admissionv1.Fail) == admissionv1.Ignore
		w.Conditional = len(conditions) > 0
		if service != nil {
			w.Service = &Meta{Namespace: service.Namespace, Name: service.Name}
		}
		webhooks = append(webhooks, w)
	}
	admission := k.client.AdmissionregistrationV1()
	err := each(ctx, admission.MutatingWebhookConfigurations().List, func(c *admissionv1.MutatingWebhookConfiguration) {
		for _, w := range c.Webhooks {
			selects := Webhook{Name: w.Name, Rules: w.Rules, NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector}
			add(selects, w.FailurePolicy, w.ClientConfig.Service, w.MatchConditions)
		}
	})
	if err != nil {
		return nil, err
	}
	err = each(ctx, admission.ValidatingWebhookConfigurations().List, func(c *admissionv1.ValidatingWebhookConfiguration) {
		for _, w := range c.Webhooks {
			selects := Webhook{Name: w.Name, Rules: w.Rules, NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector}
			add(selects, w.FailurePolicy, w.ClientConfig.Service, w.MatchConditions)
		}
	})
	return webhooks, err
}
