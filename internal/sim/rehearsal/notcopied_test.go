package rehearsal

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
)

func TestWhatTheCopyLacksIsSaid(t *testing.T) {
	for captured, want := range map[string]string{
		`{"workloads": [{"replicas": 2, "pods": [{}, {}]}]}`:                          "[] [] []",
		`{"workloads": [{"replicas": 1, "pods": [{"notReady": true}]}]}`:              "[] [] []",
		`{"workloads": [{"replicas": 2, "pods": [{}, {"notReady": true}]}]}`:          "only 1 of its 2 pods were Ready",
		`{"workloads": [{"replicas": 3, "pods": [{}]}]}`:                              "only 1 of its 3 pods were Ready",
		`{"workloads": [{"replicas": 1, "pods": [{}], "rollingOut": true}]}`:          "in a rollout",
		`{"workloads": [{"name": "a", "template": {"leftOut": ["readinessGates"]}}]}`: "/a (readinessGates)",
		`{"podDisruptionBudgets": [{"syncFailed": true}]}`:                            "SyncFailed",
		`{"services": [{"name": "a"}], "webhooks": [{"service": {"name": "a"}}]}`:     "DeadWebhook",
		`{"nodes": [{"labels": {"karpenter.sh/nodepool": "spot"}}]}`:                  "node pools was not rehearsed: spot.",
	} {
		k := &capture.Kubernetes{}
		if err := json.Unmarshal([]byte(captured), k); err != nil {
			t.Fatal(err)
		}
		s := &stage{Rehearsal: &Rehearsal{capture: &capture.Capture{Kubernetes: k}}, kubernetes: 34, plan: &plan{}}
		if got := fmt.Sprint(notCopied(k), withFeatures(k), s.caveats()); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", captured, got)
		}
	}
}

func TestAPassWithoutWorkloadsSaysSo(t *testing.T) {
	if got := (&stage{}).caveats(); len(got) != 1 || !strings.Contains(got[0], "No workload") {
		t.Errorf("got %q", got)
	}
}

func TestAGroupWithoutANodeToCopyIsNamed(t *testing.T) {
	later := new(report.Seconds(60))
	got := filledFromEmpty([]report.Node{{Group: "blue"}, {Group: "blue", Launched: later}, {Group: "green", Launched: later}})
	if len(got) != 1 || got[0] != "green" {
		t.Errorf("got %q", got)
	}
}
