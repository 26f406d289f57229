package preflight

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// webhook is a validating or a mutating one.
type webhook struct {
	name   string
	policy *admissionv1.FailurePolicyType
	// service is nil for a webhook that has a URL.
	service *admissionv1.ServiceReference
	rules   []admissionv1.RuleWithOperations
}

// webhooks finds those that fail closed and whose service has no ready endpoint.
func (s *Survey) webhooks(ctx context.Context, found report) error {
	webhooks, err := s.listWebhooks(ctx)
	if err != nil {
		return err
	}
	served := map[string]bool{}
	for _, w := range webhooks {
		failsOpen := w.policy != nil && *w.policy == admissionv1.Ignore
		if w.service == nil || failsOpen {
			continue
		}
		service := w.service.Namespace + "/" + w.service.Name
		if _, known := served[service]; !known {
			served[service], err = s.served(ctx, w.service)
			if err != nil {
				return err
			}
		}
		if !served[service] {
			stopsPods := slices.ContainsFunc(w.rules, admitsNewPods) && len(s.drainers()) > 0
			found.Add(finding.DeadWebhook, finding.BlockerIf(stopsPods), "webhook "+w.name,
				"it fails closed, and service "+service+" has no ready endpoint", "start the service's pods, or delete the webhook")
		}
	}
	return nil
}

func (s *Survey) listWebhooks(ctx context.Context) (webhooks []webhook, _ error) {
	admission := s.Kube.AdmissionregistrationV1()
	err := kube.Each(ctx, "validating webhooks", admission.ValidatingWebhookConfigurations().List, metav1.ListOptions{}, func(c *admissionv1.ValidatingWebhookConfiguration) {
		for _, w := range c.Webhooks {
			webhooks = append(webhooks, webhook{w.Name, w.FailurePolicy, w.ClientConfig.Service, w.Rules})
		}
	})
	if err != nil {
		return nil, err
	}
	err = kube.Each(ctx, "mutating webhooks", admission.MutatingWebhookConfigurations().List, metav1.ListOptions{}, func(c *admissionv1.MutatingWebhookConfiguration) {
		for _, w := range c.Webhooks {
			webhooks = append(webhooks, webhook{w.Name, w.FailurePolicy, w.ClientConfig.Service, w.Rules})
		}
	})
	return webhooks, err
}

func (s *Survey) served(ctx context.Context, service *admissionv1.ServiceReference) (ready bool, _ error) {
	options := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name}
	err := kube.Each(ctx, "endpoint slices", s.Kube.DiscoveryV1().EndpointSlices(service.Namespace).List, options, func(slice *discoveryv1.EndpointSlice) {
		ready = ready || slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.Conditions.Ready == nil || *e.Conditions.Ready })
	})
	return ready, err
}

func admitsNewPods(r admissionv1.RuleWithOperations) bool {
	onCreate := hasAny(r.Operations, admissionv1.Create, admissionv1.OperationAll)
	ofPodsOrNodes := hasAny(r.APIGroups, "", "*") && hasAny(r.Resources, "pods", "*", "*/*", "pods/eviction", "nodes")
	return onCreate && ofPodsOrNodes
}

func hasAny[T comparable](list []T, wanted ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return slices.Contains(wanted, item) })
}
