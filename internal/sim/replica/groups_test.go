package replica

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
)

func TestNewNodesLackTheTaintsThatAnAgentRemoves(t *testing.T) {
	c := parse[capture.Capture](t, `{
		"nodegroups": [{"name": "apps", "instances": [{"id": "i-1"}, {"id": "i-2"}], "taints": [
			{"key": "node.cilium.io/agent-not-ready", "effect": "NoExecute"},
			{"key": "example.com/warming", "effect": "NoSchedule"},
			{"key": "dedicated", "effect": "NoSchedule"}]}],
		"kubernetes": {"nodes": [{"name": "a", "instance": "i-1", "taints": [{"key": "dedicated", "effect": "NoSchedule"}]}]}}`)
	if got := nodegroups(c)["apps"].Taints; len(got) != 1 || got[0].Key != "dedicated" {
		t.Errorf("got %+v", got)
	}
}
