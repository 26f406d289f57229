package kube

import (
	"context"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAPageThatIsTooLargeIsAskedForInSmallerOnes(t *testing.T) {
	for name, test := range map[string]struct {
		largest, pods int
		wantLimits    []int64
		wantPods      int
	}{
		"all pages fit":   {largest: 500, pods: 1001, wantLimits: []int64{500, 500, 500}, wantPods: 1001},
		"small pages fit": {largest: 100, pods: 40, wantLimits: []int64{500, 125, 32, 32}, wantPods: 40},
		"no page fits":    {largest: 0, pods: 1, wantLimits: []int64{500, 125, 32, 8, 2, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			var limits []int64
			list := func(_ context.Context, options metav1.ListOptions) (*corev1.PodList, error) {
				limits = append(limits, options.Limit)
				if int(options.Limit) > test.largest {
					return nil, apierrors.NewRequestEntityTooLargeError("relay")
				}
				from, _ := strconv.Atoi(options.Continue)
				to := min(from+int(options.Limit), test.pods)
				page := &corev1.PodList{Items: make([]corev1.Pod, to-from)}
				if to < test.pods {
					page.Continue = strconv.Itoa(to)
				}
				return page, nil
			}
			pods, err := All[corev1.Pod](t.Context(), "pods", list, metav1.ListOptions{})
			if !slices.Equal(limits, test.wantLimits) || len(pods) != test.wantPods || (err != nil) != (test.wantPods == 0) {
				t.Errorf("limits: %v; pods: %d; error: %v", limits, len(pods), err)
			}
		})
	}
}
