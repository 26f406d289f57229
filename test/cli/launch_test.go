package cli_test

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
)

func TestACallerThatMayNotLaunchCanPlanButNotApply(t *testing.T) {
	a := start(t, "cluster: {version: 1.32, access: true, scalingGroups: {web: {size: 1}}}\nsteps: [upgrade: {Version: '1.32'}]")
	from := len(a.Journal.Entries)
	contains(t, a.run(0, "plan --stack shop --version 1.33").Stdout, "your credentials", "handler", "[LaunchPermission]")

	a.Gateway.Inject(&gateway.Fault{Rule: pattern.Rule{Words: "ec2:RunInstances"}, Kind: gateway.Denied})
	contains(t, a.run(0, "plan -c shop --version 1.33").Stdout, "not-checked  Auto Scaling group web", "your credentials", "ec2:RunInstances")
	contains(t, a.run(3, "apply -c shop --version 1.33 --yes").Stdout, "blocker      Auto Scaling group web", "ec2:RunInstances", "[LaunchPermission]")
	for _, call := range journal.All[*journal.Call](a.Journal.Entries[from:]) {
		if call.Writes {
			t.Errorf("%s is a write", call.Line())
		}
	}
}
