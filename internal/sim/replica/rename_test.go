package replica

import (
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/stackcopy"
)

func TestNoNameHidesInAKeyOrAKind(t *testing.T) {
	c := parse[capture.Capture](t, `{"kubernetes": {
		"nodes": [{"name": "a", "allocatable": {"cpu": "1", "wombat.com/dongle": "1", "hugepages-2Mi": "0"}, "labels": {
			"node-role.kubernetes.io/wombat": "", "wombat.node-restriction.kubernetes.io/pci": "true", "kubernetes.io/os": "linux"}}],
		"workloads": [{"kind": "StatefulSet", "name": "b"}],
		"otherPods": [{"name": "c", "owner": {"apiVersion": "wombat.com/v1", "kind": "WombatLedger", "name": "d"}}]}}`)
	Rename(c)
	got := encoded(t, c.Kubernetes)
	if strings.Contains(strings.ToLower(got), "wombat") {
		t.Errorf("a name is left in %s", got)
	}
	for _, kept := range []string{`"cpu"`, "hugepages-2Mi", "kubernetes.io/os", "StatefulSet"} {
		if !strings.Contains(got, kept) {
			t.Errorf("%s is not in %s", kept, got)
		}
	}
}

func TestExportsAndSSMParametersAreRenamed(t *testing.T) {
	change := &stackcopy.Rehearsal{
		Exports:              map[string]string{"wombat-subnets": "subnet-0a"},
		Parameters:           map[string]string{"/numbat/1.35/id": "ami-0a"},
		ImageParameterPrefix: "/quokka/",
	}
	change.Deploy.Deploy = &scenario.Deployment{Parameters: map[string]string{"Image": "/numbat/{version}/id"}}
	change.Failing.Deploy = &scenario.Deployment{}
	Rename(parse[capture.Capture](t, `{"kubernetes": {"nodes": [{"name": "a", "labels": {"version": "v1"}}]}}`)).Stack(change)
	got := encoded(t, change.Exports) + encoded(t, change.Parameters) + change.ImageParameterPrefix
	for _, name := range []string{"wombat", "numbat", "quokka"} {
		if strings.Contains(got, name) {
			t.Errorf("%s is left in %s", name, got)
		}
	}
	if image := change.Deploy.Deploy.Parameters["Image"]; change.Parameters[strings.Replace(image, "{version}", "1.35", 1)] != "ami-0a" {
		t.Errorf("%s leads to none of %v", image, change.Parameters)
	}
}
