package preflight

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// lifecycle is when Kubernetes deprecates and removes one version of a kind.
type lifecycle struct {
	deprecated, removed minor.Version
	replacement         string
}

// lifecycles comes from k8s.io/api, with the few APIs added that it no longer has, or never had.
var lifecycles = sync.OnceValue(func() map[schema.GroupVersionKind]lifecycle {
	all := map[schema.GroupVersionKind]lifecycle{
		{Group: "policy", Version: "v1beta1", Kind: "PodSecurityPolicy"}:                      {21, 25, "Pod Security Admission"},
		{Group: "autoscaling", Version: "v2beta1", Kind: "HorizontalPodAutoscaler"}:           {22, 25, "autoscaling/v2"},
		{Group: "autoscaling", Version: "v2beta2", Kind: "HorizontalPodAutoscaler"}:           {23, 26, "autoscaling/v2"},
		{Group: "apiextensions.k8s.io", Version: "v1beta1", Kind: "CustomResourceDefinition"}: {16, 22, "apiextensions.k8s.io/v1"},
		{Group: "apiregistration.k8s.io", Version: "v1beta1", Kind: "APIService"}:             {19, 22, "apiregistration.k8s.io/v1"},
	}
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		object, ends := reflect.New(goType).Interface().(interface {
			APILifecycleDeprecated() (major, minor int)
			APILifecycleRemoved() (major, minor int)
		})
		if !ends || strings.HasSuffix(gvk.Kind, "List") {
			continue
		}
		_, deprecated := object.APILifecycleDeprecated()
		_, removed := object.APILifecycleRemoved()
		l := lifecycle{minor.Version(deprecated), minor.Version(removed), "a later version"}
		// The replacement that the library names may have been removed too.
		if stable := gvk.GroupKind().WithVersion("v1"); scheme.Scheme.Recognizes(stable) {
			l.replacement = stable.GroupVersion().String()
		} else if named, ok := object.(interface {
			APILifecycleReplacement() schema.GroupVersionKind
		}); ok {
			l.replacement = named.APILifecycleReplacement().GroupVersion().String()
		}
		all[gvk] = l
	}
	return all
})

// judge reports on one use of an API, if the goal has deprecated or removed it.
func (s *Survey) judge(found report, apiVersion, kind, object, use string) {
	l, ends := lifecycles()[schema.FromAPIVersionAndKind(apiVersion, kind)]
	if !ends || l.deprecated > s.Properties.Version {
		return
	}
	code, severity := s.classifyRemoval(l.removed, finding.Blocker)
	found.Add(code, severity, object, fmt.Sprintf("%s %s, which %s removes", use, apiVersion, l.removed), "use "+l.replacement)
}

// classifyRemoval is RemovedAPI with the given severity if the goal no longer has an API, and otherwise information.
// removed is zero if no release removes it.
func (s *Survey) classifyRemoval(removed minor.Version, ifRemoved finding.Severity) (finding.Code, finding.Severity) {
	if removed == 0 || removed > s.Properties.Version {
		return finding.DeprecatedAPI, finding.Info
	}
	return finding.RemovedAPI, ifRemoved
}
