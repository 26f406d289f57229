package lab

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// Deploy creates or updates workloads and their namespaces. It does not wait.
func (l *Lab) Deploy(t testing.TB, workloads ...Workload) {
	t.Helper()
	var objects []runtime.Object
	namespaces := map[string]bool{"": true}
	for _, workload := range workloads {
		for _, o := range workload.Objects() {
			if meta, ok := o.(metav1.Object); ok && !namespaces[meta.GetNamespace()] {
				namespaces[meta.GetNamespace()] = true
				objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: meta.GetNamespace()}})
			}
			objects = append(objects, o.DeepCopyObject())
		}
	}
	var manifest strings.Builder
	for _, o := range objects {
		kinds, _, err := scheme.Scheme.ObjectKinds(o)
		if err == nil {
			o.GetObjectKind().SetGroupVersionKind(kinds[0])
			err = json.NewEncoder(&manifest).Encode(o)
		}
		if err != nil {
			t.Fatalf("encoding a %T: %v", o, err)
		}
	}
	l.Apply(t, manifest.String())
}
