package cluster

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestMovable(t *testing.T) {
	owner := func(kind string, controller bool) metav1.ObjectMeta {
		return metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: kind, Controller: &controller}}}
	}
	for name, test := range map[string]struct {
		meta  metav1.ObjectMeta
		phase corev1.PodPhase
		want  bool
	}{
		"bare":                       {want: true},
		"of a ReplicaSet":            {meta: owner("ReplicaSet", true), want: true},
		"of a DaemonSet":             {meta: owner("DaemonSet", true)},
		"owned, but not controlled":  {meta: owner("DaemonSet", false), want: true},
		"a mirror pod":               {meta: metav1.ObjectMeta{Annotations: map[string]string{corev1.MirrorPodAnnotationKey: ""}}},
		"succeeded":                  {phase: corev1.PodSucceeded},
		"failed":                     {phase: corev1.PodFailed},
		"in its grace period":        {meta: metav1.ObjectMeta{DeletionGracePeriodSeconds: new(int64(30))}, want: true},
		"its grace period has ended": {meta: metav1.ObjectMeta{DeletionGracePeriodSeconds: new(int64(0))}},
	} {
		if got := NewPod(&corev1.Pod{ObjectMeta: test.meta, Status: corev1.PodStatus{Phase: test.phase}}).Movable(); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestIgnoresCordons(t *testing.T) {
	const exists = corev1.TolerationOpExists
	for toleration, want := range map[corev1.Toleration]bool{
		{Operator: exists}: true,
		{Operator: exists, Effect: corev1.TaintEffectNoSchedule}: true,
		{Operator: exists, Key: corev1.TaintNodeUnschedulable}:   true,
		{Operator: exists, Effect: corev1.TaintEffectNoExecute}:  false,
		{Operator: exists, Key: "gpu"}:                           false,
	} {
		p := Pod{Tolerations: []corev1.Toleration{toleration}}
		if p.IgnoresCordons() != want {
			t.Errorf("%+v gives the opposite", toleration)
		}
	}
}

func TestRequestsCountSidecarsAsTheSchedulerDoes(t *testing.T) {
	cpu := func(quantity string) corev1.ResourceRequirements {
		return corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(quantity)}}
	}
	p := NewPod(&corev1.Pod{Spec: corev1.PodSpec{
		InitContainers: []corev1.Container{{Resources: cpu("1")}, {Resources: cpu("500m"), RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}},
		Containers:     []corev1.Container{{Resources: cpu("2")}},
	}})
	if got := p.Requests.Cpu().MilliValue(); got != 2500 {
		t.Errorf("it requests %dm, want 2500m", got)
	}
}
