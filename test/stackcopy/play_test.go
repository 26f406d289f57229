package stackcopy_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/stackcopy"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

const prod = `
cluster:
  name: prod
  version: 1.30
  addons: { vpc-cni: {}, kube-proxy: {}, coredns: {} }
  nodegroups: { workers: {} }`

// play plays one step on a new copy, and checks where it leaves the stack and the cluster.
func play(t *testing.T, s *scenario.Scenario, step scenario.Step, status, version string) *scenario.Player {
	t.Helper()
	p := start(t, s)
	if changes := journal.All[*journal.Change](p.Journal.Entries); len(changes) > 0 {
		t.Errorf("restoring the stack changed %s", changes[0].Name)
	}
	step.Expect.Stack = status
	must(t, p.Step(step))
	cluster := p.Snapshot("prod")
	if got := cluster.Version.String(); got != version {
		t.Errorf("the cluster runs %s, not %s", got, version)
	}
	return p
}

// plan runs `eks-upgrade plan` on a rehearsal's start.
func plan(t *testing.T, s *scenario.Scenario, r *stackcopy.Rehearsal) (output string, code int) {
	t.Helper()
	args, err := r.PlanArgs(t.TempDir())
	must(t, err)
	p := start(t, s)
	command := exec.Command(built.Program(t, "cmd/eks-upgrade"), append([]string{"plan"}, args...)...)
	command.Env = append(p.User(), "HOME="+t.TempDir(), "PATH="+os.Getenv("PATH"))
	printed, _ := command.CombinedOutput()
	return string(printed), command.ProcessState.ExitCode()
}

func TestTheShippedClusterIsRehearsed(t *testing.T) {
	s := capture(t, production(t, `
steps:
  - stack: prod
    deploy:
      template: shipped:examples/cluster.yaml
      parameters: { KubernetesVersion: "1.30", InitialVersion: "1.30", SubnetIds: "subnet-a,subnet-b" }`), "prod")
	r, err := stackcopy.Prepare(s, "1.30", stackcopy.Change{Cluster: "prod", Version: "1.31"})
	must(t, err)
	copied := onCopy(t, prod, r)
	p := play(t, copied, r.Deploy, "UPDATE_COMPLETE", "1.31")
	if got := p.Journal.Entries.Count("finished nodegroup workers"); got != 1 {
		t.Errorf("the group was rolled %d times", got)
	}
	play(t, copied, r.Failing, "UPDATE_ROLLBACK_COMPLETE", "1.31")
	if output, code := plan(t, copied, r); code != 0 || !strings.Contains(output, "workers") {
		t.Errorf("plan ends with %d:\n%s", code, output)
	}
}

// wedging raises the cluster and its unnamed group by the one parameter.
const wedging = `
Parameters:
  Minor: { Type: String, Default: "1.30" }
Resources:
  Cluster:
    Type: AWS::EKS::Cluster
    Properties: { Name: prod, Version: !Ref Minor }
  Nodes:
    Type: AWS::EKS::Nodegroup
    Properties: { ClusterName: !Ref Cluster, Version: !Ref Minor }
`

func TestAStackThatWouldWedgeDoes(t *testing.T) {
	const upgrade = `
  Upgrade:
    Type: Community::EKS::Upgrade
    DependsOn: Nodes
    Properties: { ClusterName: !Ref Cluster, Version: !Ref Minor }`
	for name, source := range map[string]string{"native types alone": wedging, "beside an upgrade resource": wedging + upgrade} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(write(t, map[string]string{"stack.yaml": source}), "stack.yaml")
			account := production(t, "steps: [{ stack: platform, deploy: { template: "+file+" } }]")
			r, err := stackcopy.Prepare(capture(t, account, "platform"), "1.30", stackcopy.Change{Cluster: "prod", Version: "1.31"})
			must(t, err)
			copied := onCopy(t, "cluster: { name: prod, version: 1.30, nodegroups: { platform-Nodes: {} } }", r)
			play(t, copied, r.Failing, "UPDATE_ROLLBACK_FAILED", "1.31")
			if r.Native != (source == wedging) {
				t.Errorf("Native is %t", r.Native)
			}
			if r.Native {
				return
			}
			if output, code := plan(t, copied, r); code == 0 || !strings.Contains(output, "StackChangesVersion") {
				t.Errorf("plan ends with %d:\n%s", code, output)
			}
		})
	}
}

func TestAChainOfCustomResourcesRunsAsTheRegistryType(t *testing.T) {
	file := filepath.Join(built.Root(t), "template/examples/chain.yaml")
	r, err := stackcopy.Prepare(nil, "1.30", stackcopy.Change{Cluster: "prod", Version: "1.31", File: file})
	must(t, err)
	if !r.Custom {
		t.Error("Custom is not set")
	}
	wantNotes(t, r.NotShown, "limit of one hour")
	play(t, onCopy(t, prod, r), r.Failing, "UPDATE_ROLLBACK_COMPLETE", "1.31")
}

func TestAScopePairMovesTheLaunchTemplateThatExists(t *testing.T) {
	account := production(t, `
steps:
  - stack: prod
    deploy:
      template: shipped:examples/self-managed.yaml
      parameters: { KubernetesVersion: "1.33", InitialVersion: "1.33", SubnetIds: "subnet-a,subnet-b" }`)
	r, err := stackcopy.Prepare(capture(t, account, "prod"), "1.33", stackcopy.Change{Cluster: "prod", Version: "1.34"})
	must(t, err)
	launch, err := account.EC2.LaunchTemplate("", "prod-LaunchTemplate")
	must(t, err)
	copied := onCopy(t, "cluster: { name: prod, version: 1.33, access: true, scalingGroups: { prod-Group: { size: 2, launchTemplate: real, stack: prod } } }", r)
	copied.LaunchTemplates = map[string]map[string]string{"real": maps.Clone(launch.Versions[0].Data)}

	p := play(t, copied, r.Deploy, "UPDATE_COMPLETE", "1.34")
	adopted, err := p.EC2.LaunchTemplate("", "real")
	must(t, err)
	if len(adopted.Versions) != 2 {
		t.Errorf("the launch template has %d versions, not the one before and the stack's new one", len(adopted.Versions))
	}
	if state := p.Snapshot("prod").ScalingGroups["prod-Group"].Line(); !strings.HasPrefix(state, "1.34") {
		t.Errorf("the group is %s", state)
	}
}

// After an upgrade that was rolled back, the stack's Version is below the cluster's.
func TestAStackThatIsBehindItsClusterIsRehearsed(t *testing.T) {
	account := production(t, `
cluster: { version: 1.30 }
steps:
  - upgrade: { Version: "1.30" }
  - outside: { upgraded: 1.31 }`)
	r, err := stackcopy.Prepare(capture(t, account, "shop"), "1.31", stackcopy.Change{Cluster: "shop", Version: "1.31"})
	must(t, err)
	p := start(t, onCopy(t, "cluster: { version: 1.31, nodegroups: { behind: { version: 1.30 } } }", r))
	must(t, p.Step(r.Failing))
	if got := p.Journal.Entries.Count("finished nodegroup behind"); got != 1 {
		t.Errorf("the group was rolled %d times", got)
	}
}
