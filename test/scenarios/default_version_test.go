package scenarios_test

import (
	"fmt"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

// This is not a scenario file, because those cannot change a launch template's default version.
func TestTheDefaultTemplateVersionIsReadAgainAfterAFailure(t *testing.T) {
	kinds := []struct{ name, groups, trouble, result string }{
		{
			name:    "managed",
			groups:  "nodegroups",
			trouble: "updates: [{of: nodegroup web, fail: NodeCreationFailure}]",
			result:  "nodegroups: {web: 1.33 * template 3}",
		},
		{
			name:   "self-managed",
			groups: "scalingGroups",
			result: "scalingGroups: {web: 1.33 size 1 * launches 3}",
		},
	}
	// Version 2 of the template has the wrong AMI, and version 3 the right one.
	const source = `
images: {ami-00000032: 1.32, ami-0bad0033: 1.32, ami-00000033: 1.33}
launchTemplates: {web: {ImageId: ami-00000032}}
cluster: {version: 1.32, access: true, %[1]s: {web: {size: 1, launchTemplate: web}}}
steps:
  - upgrade: {Version: "1.32", Nodes: {Groups: [{Name: web, LaunchTemplateVersion: $Default}]}}
  - outside: {launchTemplates: {web: {ImageId: ami-0bad0033}}}
  - outside: {launchTemplates: {web: {ImageId: ami-00000033}}}
  - upgrade: {Version: "1.33", Nodes: {Groups: [{Name: web, LaunchTemplateVersion: $Default}]}}
    disableRollback: %[2]t
    expect: {stack: %[3]s, reason: [group web], version: 1.33}
    %[4]s
  - upgrade: {Version: "1.33", Nodes: {Groups: [{Name: web, LaunchTemplateVersion: $Default}]}}
    disableRollback: %[2]t
    expect: {status: Complete, %[5]s}`
	for _, kind := range kinds {
		for disableRollback, failed := range map[bool]string{false: "UPDATE_ROLLBACK_COMPLETE", true: "UPDATE_FAILED"} {
			t.Run(kind.name+"/"+failed, func(t *testing.T) {
				t.Parallel()
				s, err := scenario.Parse(fmt.Appendf(nil, source, kind.groups, disableRollback, failed, kind.trouble, kind.result))
				must(t, err)
				p, err := s.Start(scenario.Options{Config: world.Config{Handler: built.Program(t, "cmd/registry-type")}})
				must(t, err)
				defer p.Close()
				preparation, failure, redeploy := s.Steps[:3], s.Steps[3], s.Steps[4]

				must(t, p.Steps(preparation))
				setDefaultVersion(t, p.World, "web", 2)
				must(t, p.Step(failure))
				setDefaultVersion(t, p.World, "web", 3)
				if err := p.Step(redeploy); err != nil {
					t.Errorf("the redeploy: %v", err)
				}
			})
		}
	}
}

func setDefaultVersion(t *testing.T, w *world.World, name string, version int) {
	t.Helper()
	launchTemplate, err := w.EC2.LaunchTemplate("", name)
	must(t, err)
	w.Clock.Do(func() { launchTemplate.Default = version })
}
