package kube

import (
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestDisruptionsAllowedAfterScalingFromTwoToThree(t *testing.T) {
	type spec = policyv1.PodDisruptionBudgetSpec
	type status = policyv1.PodDisruptionBudgetStatus
	value := func(s string) *intstr.IntOrString { return new(intstr.Parse(s)) }
	oneOfTwo := status{ExpectedPods: 2, CurrentHealthy: 2, DesiredHealthy: 1, DisruptionsAllowed: 1}

	for name, test := range map[string]struct {
		app    string
		spec   spec
		status status
		want   int32
	}{
		"maxUnavailable 1":   {"dns", spec{MaxUnavailable: value("1")}, oneOfTwo, 0},
		"maxUnavailable 2":   {"dns", spec{MaxUnavailable: value("2")}, status{ExpectedPods: 2, CurrentHealthy: 2, DisruptionsAllowed: 2}, 1},
		"maxUnavailable 50%": {"dns", spec{MaxUnavailable: value("50%")}, oneOfTwo, 1},
		"minAvailable 1":     {"dns", spec{MinAvailable: value("1")}, oneOfTwo, 1},
		"minAvailable 50%":   {"dns", spec{MinAvailable: value("50%")}, oneOfTwo, 0},
		"neither is set":     {"dns", spec{}, status{}, 0},
		"already counted":    {"dns", spec{MaxUnavailable: value("1")}, status{ExpectedPods: 3, CurrentHealthy: 3, DesiredHealthy: 2, DisruptionsAllowed: 1}, 1},
		"another workload's": {"cart", spec{MaxUnavailable: value("1")}, oneOfTwo, 1},
	} {
		t.Run(name, func(t *testing.T) {
			pdb := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "system"}, Spec: test.spec, Status: test.status}
			pdb.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels.Set{"app": test.app}}
			pdbs := PDBs{}
			pdbs.Add(pdb)

			pdbs.Expect(ScaledUp{Namespace: "system", PodLabels: labels.Set{"app": "dns"}, Replicas: 3})
			if got := pdb.Status.DisruptionsAllowed; got != test.want {
				t.Errorf("%d disruptions are allowed, want %d", got, test.want)
			}
		})
	}
}
