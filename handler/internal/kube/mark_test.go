package kube

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// This is a node as format 1 marked it. Every later release must restore it.
func TestANodeMarkedInFormatOneIsRestored(t *testing.T) {
	var n cluster.Node
	if err := json.Unmarshal([]byte(`{
		"metadata": {
			"labels": {"node.kubernetes.io/exclude-from-external-load-balancers": "true"},
			"annotations": {
				"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true",
				"eks-upgrade/undo": "{\"format\":1,\"cordoned\":true,\"excluded\":true,\"shielded\":true,\"draining\":\"2026-06-01T09:00:00Z\"}"}},
		"spec": {"unschedulable": true, "taints": [{"key": "gpu"}, {"key": "eks-upgrade/outdated", "effect": "NoSchedule"}]}}`), &n); err != nil || !n.Draining() {
		t.Fatal(err)
	}
	Restore(&n.Node, new(n.Marks()))
	if n.Spec.Unschedulable || len(n.Labels) > 0 || n.Annotations[cluster.ScaleDownDisabled] != "" || len(n.Spec.Taints) != 1 {
		t.Errorf("it is left as %+v", n)
	}
}

func TestWhatTheUserHadSetIsNotUndone(t *testing.T) {
	var (
		n     corev1.Node
		marks cluster.Marks
	)
	n.Spec.Unschedulable, n.Labels, n.Annotations = true, map[string]string{corev1.LabelNodeExcludeBalancers: ""}, map[string]string{cluster.ScaleDownDisabled: "false"}
	for _, change := range []Change{DisableScaleDown, BeginDrain(time.Now(), false), Restore} {
		change(&n, &marks)
	}
	if !n.Spec.Unschedulable || len(n.Labels) != 1 || n.Annotations[cluster.ScaleDownDisabled] != "false" {
		t.Errorf("it is left as %+v", n)
	}
}

func TestAPersonsDrainOnlyCordonsAndIsOverOnceTheyUncordon(t *testing.T) {
	var (
		n     cluster.Node
		marks cluster.Marks
	)
	then, now := time.Unix(1, 0), time.Unix(1e6, 0)
	if BeginDrain(then, true)(&n.Node, &marks); !n.Spec.Unschedulable || len(n.Labels) > 0 {
		t.Errorf("it is %+v", n)
	}
	n.Spec.Unschedulable, n.Annotations = false, map[string]string{cluster.UndoAnnotation: `{"format":1,"manual":true,"draining":"2026-06-01T09:00:00Z"}`}
	if n.Draining() {
		t.Error("it still counts as draining")
	}
	if BeginDrain(now, false)(&n.Node, &marks); marks.Manual || !marks.Moved.Equal(now) {
		t.Errorf("a roll takes it over as %+v", marks)
	}
}

// Signing sends nothing.
func TestATokenNamesTheSTSOfItsPartition(t *testing.T) {
	for region, host := range map[string]string{"cn-north-1": "sts.cn-north-1.amazonaws.com.cn", "us-gov-west-1": "sts.us-gov-west-1.amazonaws.com"} {
		cfg := aws.Config{Region: region, BaseEndpoint: aws.String("http://127.0.0.1:1"), Credentials: credentials.NewStaticCredentialsProvider("dummy", "dummy", "")}
		token, err := presign(t.Context(), cfg, "shop")
		address, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token, "k8s-aws-v1."))
		if err != nil || !strings.HasPrefix(string(address), "https://"+host+"/?") {
			t.Errorf("%s: %s, %v", region, address, err)
		}
	}
}
