package capture

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestATemplateSaysWhatItLeavesOut(t *testing.T) {
	for scheduler, want := range map[string][]Feature{
		"default-scheduler": {ReadinessGates},
		"fargate-scheduler": {ReadinessGates},
		"volcano":           {OwnScheduler, ReadinessGates},
	} {
		spec := &corev1.PodSpec{SchedulerName: scheduler, ReadinessGates: make([]corev1.PodReadinessGate, 1)}
		if got := newTemplate(metav1.ObjectMeta{}, spec).LeftOut; !slices.Equal(got, want) {
			t.Errorf("%s: got %v", scheduler, got)
		}
	}
}

func TestTheRequestsOfAWholePodAreKept(t *testing.T) {
	spec := &corev1.PodSpec{Resources: &corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("3")}}}
	if got := newTemplate(metav1.ObjectMeta{}, spec).Requests; got.Cpu().Value() != 3 {
		t.Errorf("got %v", got)
	}
}
