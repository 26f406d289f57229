package replica

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	parsed := new(T)
	if err := json.Unmarshal([]byte(text), parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func encoded[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestManifests(t *testing.T) {
	const cart = `"kind": "Deployment", "name": "cart", "replicas": 1, "selector": {}`
	for name, c := range map[string]struct{ captured, has, lacks string }{
		"a PDB that cannot be counted allows nothing": {
			captured: `{"podDisruptionBudgets": [{"name": "cart", "spec": {"minAvailable": "50%"}, "syncFailed": true}]}`,
			has:      `"maxUnavailable":0`, lacks: "minAvailable",
		},
		"a workload without pods has its priority class": {
			captured: `{"workloads": [{` + cart + `, "template": {"priorityClassName": "idle"}}]}`,
			has:      `"kind":"PriorityClass","metadata":{"name":"idle"}`,
		},
		"a pod's own requests count": {
			captured: `{"workloads": [{` + cart + `, "template": {"requests": {"cpu": "3"}}}]}`,
			has:      `"resources":{"requests":{"cpu":"3"}}`,
		},
		"a host port keeps its address": {
			captured: `{"otherPods": [{"name": "dns", "template": {"containers": [{"hostPorts": [{"number": 53, "hostIP": "127.0.0.2"}]}]}}]}`,
			has:      `"hostIP":"127.0.0.2"`,
		},
		"a pod that fails on a sound node fails on the next": {
			captured: `{"nodes": [{"name": "a"}], "workloads": [{` + cart + `, "pods": [{"name": "p", "node": "a", "notReady": true}]}]}`,
			has:      `"template":{"metadata":{"annotations":{"lab.eks-upgrade.test/unready"`,
		},
		"a pod on a dead node works on the next": {
			captured: `{"nodes": [{"name": "a", "notReady": true}], "workloads": [{` + cart + `, "pods": [{"name": "p", "node": "a", "notReady": true}]}]}`,
			has:      "unready", lacks: `"template":{"metadata":{"annotations"`,
		},
		"a pod on Fargate stays there": {
			captured: `{"nodes": [{"name": "a", "labels": {"eks.amazonaws.com/compute-type": "fargate"}}], "workloads": [{` + cart + `, "pods": [{"name": "p", "node": "a"}]}]}`,
			has:      `"schedulerName":"fargate-scheduler"`,
		},
		"a webhook with endpoints of its own does not look dead": {
			captured: `{"services": [{"name": "policy"}], "webhooks": [{"name": "a.example.com", "service": {"name": "policy"}}]}`,
			has:      `"url"`, lacks: `"service"`,
		},
		"a webhook without its Service does": {
			captured: `{"webhooks": [{"name": "a.example.com", "service": {"name": "policy"}}]}`,
			has:      `"service"`, lacks: `"url"`,
		},
	} {
		list, err := Manifests(parse[capture.Kubernetes](t, c.captured))
		if err != nil {
			t.Fatal(err)
		}
		got := encoded(t, list)
		if !strings.Contains(got, c.has) {
			t.Errorf("%s: %s is not in %s", name, c.has, got)
		}
		if c.lacks != "" && strings.Contains(got, c.lacks) {
			t.Errorf("%s: %s is in %s", name, c.lacks, got)
		}
	}
}
