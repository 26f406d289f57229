package capture

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const loadBalancerPrefix = "service.beta.kubernetes.io/aws-load-balancer-"

// meaningfulAnnotations keeps those that a drain or a check reads.
func meaningfulAnnotations(all map[string]string) map[string]string {
	var kept map[string]string
	for _, key := range []string{
		"karpenter.sh/do-not-disrupt", "karpenter.sh/do-not-evict",
		"cluster-autoscaler.kubernetes.io/safe-to-evict", "cluster-autoscaler.kubernetes.io/daemonset-pod",
		"meta.helm.sh/release-name", "argocd.argoproj.io/tracking-id",
		loadBalancerPrefix + "type", loadBalancerPrefix + "nlb-target-type",
		loadBalancerPrefix + "connection-draining-timeout", loadBalancerPrefix + "target-group-attributes",
	} {
		if value, has := all[key]; has {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = value
		}
	}
	return kept
}

// wellKnown reports whether Kubernetes, AWS or a check gives a label's key a meaning.
func wellKnown(key string) bool {
	if slices.Contains([]string{
		"app", "k8s-app", "app.kubernetes.io/name", "app.kubernetes.io/component", "app.kubernetes.io/managed-by",
		"pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash",
		"argocd.argoproj.io/instance", "kustomize.toolkit.fluxcd.io/name", "ceph_daemon_type", "openebs.io/target", "kubevirt.io",
	}, key) {
		return true
	}
	domain, _, prefixed := strings.Cut(key, "/")
	return prefixed && slices.Contains([]string{
		"kubernetes.io", "topology.kubernetes.io", "node.kubernetes.io", "statefulset.kubernetes.io", "apps.kubernetes.io",
		"eks.amazonaws.com", "topology.k8s.aws", "karpenter.sh", "longhorn.io", "strimzi.io", "kubevirt.io",
	}, domain)
}

// keySet has the keys that something selects by.
type keySet map[string]bool

func (s keySet) add(keys ...string) {
	for _, key := range keys {
		s[key] = true
	}
}

func (s keySet) addMap(labels map[string]string) { s.add(slices.Collect(maps.Keys(labels))...) }

func (s keySet) addSelectors(selectors ...*metav1.LabelSelector) {
	for _, selector := range selectors {
		if selector == nil {
			continue
		}
		s.addMap(selector.MatchLabels)
		for _, requirement := range selector.MatchExpressions {
			s.add(requirement.Key)
		}
	}
}

func (s keySet) addNodeTerms(terms []corev1.NodeSelectorTerm) {
	for _, term := range terms {
		for _, requirement := range term.MatchExpressions {
			s.add(requirement.Key)
		}
	}
}

func (s keySet) addTemplate(t *Template) {
	s.addMap(t.NodeSelector)
	s.addNodeTerms(t.nodeTerms())
	for _, term := range t.podTerms() {
		s.addSelectors(term.LabelSelector, term.NamespaceSelector)
		s.add(slices.Concat(term.MatchLabelKeys, term.MismatchLabelKeys, []string{term.TopologyKey})...)
	}
	for _, constraint := range t.Spread {
		s.addSelectors(constraint.LabelSelector)
		s.add(constraint.TopologyKey)
		s.add(constraint.MatchLabelKeys...)
	}
}

func (k *Kubernetes) selectedKeys() keySet {
	keys := keySet{}
	for _, t := range k.templates() {
		keys.addTemplate(t)
	}
	for _, w := range k.Workloads {
		keys.addSelectors(w.Selector)
	}
	for _, b := range k.Budgets {
		keys.addSelectors(b.Spec.Selector)
	}
	for _, v := range k.Volumes {
		if v.Affinity != nil {
			keys.addNodeTerms(v.Affinity.NodeSelectorTerms)
		}
	}
	for _, s := range k.Services {
		keys.addMap(s.Selector)
	}
	for _, w := range k.Webhooks {
		keys.addSelectors(w.NamespaceSelector, w.ObjectSelector)
	}
	return keys
}

// keepMeaningfulLabels drops every label that nothing selects by, and that is not well known.
func (c *Capture) keepMeaningfulLabels() {
	k := c.Kubernetes
	if k == nil {
		k = &Kubernetes{}
	}
	selected := k.selectedKeys()
	keep := func(labels map[string]string) {
		maps.DeleteFunc(labels, func(key, _ string) bool { return !selected[key] && !wellKnown(key) })
	}
	for _, g := range c.Nodegroups {
		keep(g.Labels)
	}
	for _, n := range k.Namespaces {
		keep(n.Labels)
	}
	for _, n := range k.Nodes {
		keep(n.Labels)
	}
	for _, t := range k.templates() {
		keep(t.Labels)
	}
	for _, w := range k.Workloads {
		keep(w.Labels)
		for _, p := range w.Pods {
			keep(p.Labels)
		}
	}
}
