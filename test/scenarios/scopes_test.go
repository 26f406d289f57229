package scenarios_test

import (
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

// One stack has the control plane, and bakes a hop for hours. Meanwhile another stack's roll is cancelled.
func TestARollbackUndoesItsChangesBesideTheRunOfTheOtherScope(t *testing.T) {
	t.Parallel()
	s, err := scenario.Parse([]byte(`
cluster: { version: 1.32, access: true, scalingGroups: { web: { size: 4, max: 4 } } }
steps:
  - { stack: control, upgrade: { Version: "1.32", Scope: ControlPlane } }
  - { stack: workers, upgrade: { Version: "1.32", Scope: Nodes } }`))
	must(t, err)
	p, err := s.Start(scenario.Options{Config: world.Config{Handler: built.Program(t, "cmd/registry-type"), Pages: 100}})
	must(t, err)
	defer p.Close()
	must(t, p.Steps(s.Steps))

	hop, err := template.Parse([]byte(`
Resources:
  Upgrade:
    Type: Community::EKS::Upgrade
    Properties: { ClusterName: shop, Scope: ControlPlane, Version: "1.33", HealthGate: { BakeMinutes: 180 } }`))
	must(t, err)
	must(t, p.Run(func(main *clock.Process) error {
		p.Clock.Go(func(deploy *clock.Process) {
			_, _ = p.Stacks.Deploy(deploy, "control", cloudformation.Input{Template: hop}) // The test ends before it does.
		})
		main.Sleep(30 * time.Minute)
		return nil
	}))

	cancelled, err := scenario.ParseStep(`
stack: workers
upgrade: { Version: "1.33", Scope: Nodes, Nodes: { Surge: 2 } }
when: [{ line: launched web, cancel: true }]
expect: { stack: UPDATE_ROLLBACK_COMPLETE, within: 30m, scalingGroups: { web: "* size 4 max 4" } }`)
	must(t, err)
	must(t, p.Step(cancelled))
	if marks := p.Kubernetes.Marks("shop"); len(marks) > 0 {
		t.Errorf("the nodes still have %q", marks)
	}
	if status := p.Stacks.Latest("control").Status; status != "UPDATE_IN_PROGRESS" {
		t.Errorf("the other stack is %s, so its run was not open", status)
	}
}
