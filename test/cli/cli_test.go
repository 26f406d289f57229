// Package cli_test runs the built CLI against the simulator.
package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

// account is a simulated one after a scenario, and the CLI in it.
type account struct {
	*scenario.Player
	*built.CLI
}

func start(t *testing.T, source string) account {
	t.Helper()
	t.Parallel()
	s, err := scenario.Parse([]byte(source))
	must(t, err)
	config := world.Config{Handler: built.Program(t, "cmd/registry-type"), CLI: built.Program(t, "cmd/eks-upgrade"), Unsure: s.Variants()[0]}
	p, err := s.Start(scenario.Options{Config: config})
	must(t, err)
	t.Cleanup(p.Close)
	must(t, p.Steps(s.Steps))
	p.Clock.Speed = p.Hurry(400)
	return account{p, built.NewCLI(t, p.World)}
}

func (a account) run(code int, args string) built.Result {
	return a.Run(code, strings.Fields(args)...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contains checks that text has each part. In a part, * stands for any text.
func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !pattern.Glob("*"+part+"*", text) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

const shop = `
cluster:
  version: 1.31
  addons: {vpc-cni: {}, kube-proxy: {}, coredns: {}, adot: {}}
  nodegroups: {system: {size: 2}}
  scalingGroups: {web: {size: 3}}
`

func TestPlanWritesNothingAndApplyTakesItsSteps(t *testing.T) {
	a := start(t, shop)
	a.DynamoDB.DeleteTable("eks-upgrade") // Nothing needs to be installed.
	const args = " -c shop --version 1.33 -o json --set Nodes.Surge=3"
	from := len(a.Journal.Entries)
	planned := parse(t, a.run(0, "plan"+args))
	for _, call := range journal.All[*journal.Call](a.Journal.Entries[from:]) {
		if call.Writes {
			t.Errorf("plan called %s", call.Line())
		}
	}
	if len(planned.Steps) != 11 || planned.NodesReplaced != 5 || planned.PeakExtraNodes != 4 || planned.Minutes < 30 {
		t.Errorf("the plan is %+v", planned)
	}

	a.Stdin = "no\n"
	contains(t, a.run(1, "apply"+args).Stderr, "cluster shop", "us-east-1", "[y/N]", "--yes")
	a.Stdin = "y\n"
	applied := a.run(0, "apply --poll 50ms"+args)
	if diff := planned.diff(started(t, applied)); diff != "" {
		t.Errorf("-planned +taken:\n%s", diff)
	}
	contains(t, applied.Stdout, `"event":"done","status":"Complete"`)
	contains(t, a.run(0, "plan -c shop --version 1.33").Stdout, "nothing to do", "downgrade to 1.32", "6 d 2")
}

func TestARefusedAddonHoldsUpOnlyTheLaterStages(t *testing.T) {
	a := start(t, `cluster: {version: 1.32, addons: {
  kube-proxy: {version: v1.31.0-eksbuild.2}, vpc-cni: {version: v1.18.3-eksbuild.2}, coredns: {version: v1.11.3-eksbuild.1}}}`)
	a.Gateway.Inject(&gateway.Fault{Rule: pattern.Rule{Words: "eks:UpdateAddon kube-proxy", Times: 1}, Kind: gateway.Conflict})
	const args = " -c shop --version 1.32 --phase addons -o json"
	planned, taken := parse(t, a.run(0, "plan"+args)), started(t, a.run(0, "apply -y --poll 50ms"+args))
	if got := names(planned.Steps) + ", " + names(taken); got != "kube-proxy vpc-cni coredns, vpc-cni kube-proxy coredns" {
		t.Fatalf("planned and taken: %s", got)
	}
	if diff := planned.diff(taken); diff != "" {
		t.Errorf("-planned +taken:\n%s", diff)
	}
	if slices.Reverse(taken); planned.diff(taken) == "" {
		t.Error("a step ahead of its stage goes unnoticed")
	}
}

func TestApplyRunsOnePhaseOrOneGroup(t *testing.T) {
	a := start(t, "cluster: {version: 1.32, addons: {coredns: {version: v1.11.3-eksbuild.1}}, nodegroups: {a: {size: 1}, b: {size: 1}}}")
	for _, c := range []struct{ args, want string }{
		{"--version 1.32 --phase addons", "coredns"},
		{"--version 1.33 --phase control-plane", "shop coredns"},
		{"--version 1.33 --group b", "b"},
		{"--version 1.33 --phase nodes", "a"},
	} {
		if got := names(started(t, a.run(0, "apply -y -c shop -o json --poll 50ms "+c.args))); got != c.want {
			t.Errorf("%s changed %q, not %q", c.args, got, c.want)
		}
	}
	contains(t, a.run(2, "apply -y -c shop --version 1.34 --phase nodes").Stderr, "1.34", "1.33", "Scope ControlPlane")
	contains(t, a.run(3, "apply -y -c shop --version 1.33 --group c").Stdout, `"c"`, "[UnknownName]")
}

func TestCtrlCUndoesTemporaryChangesAndARerunGoesOn(t *testing.T) {
	a := start(t, "cluster: {version: 1.33, scalingGroups: {web: {size: 4, max: 4, version: 1.32}}}")
	replaced := make(chan struct{}, 100)
	a.Journal.Watch(func(e journal.Entry) {
		if strings.HasPrefix(e.Line(), "instance web") {
			replaced <- struct{}{}
		}
	})
	a.During = func(cmd *exec.Cmd) {
		<-replaced
		_ = cmd.Process.Signal(os.Interrupt)
	}
	const args = "apply -y -c shop --version 1.33 --poll 50ms"
	contains(t, a.run(130, args).Stdout, "started", "waiting", "stopped")
	if g := a.Snapshot("shop").ScalingGroups["web"]; g.Lowest != 32 || g.Desired != 4 || g.Max != 4 || len(g.Marks)+len(a.Kubernetes.Marks("shop")) > 0 {
		t.Errorf("after Ctrl-C the group is %+v, and nodes have %v", g, a.Kubernetes.Marks("shop"))
	}
	a.run(0, args)
	contains(t, a.Snapshot("shop").ScalingGroups["web"].Line(), "1.33 size 4 max 4")
}

func TestAStacksRunIsShownAndRespected(t *testing.T) {
	a := start(t, "cluster: {version: 1.32, nodegroups: {big: {size: 150}}}\nsteps: [upgrade: {Version: '1.32'}]")
	contains(t, a.run(0, "status").Stdout, "shop", "complete")
	a.Clock.Speed = nil
	must(t, a.World.Run(func(p *clock.Process) error {
		a.Clock.Go(func(p *clock.Process) {
			body, _ := template.Parse([]byte(`Resources: {Upgrade: {Type: Community::EKS::Upgrade, Properties: {ClusterName: shop, Version: "1.33", Fleet: {Name: prod}}}}`))
			_, _ = a.Stacks.Deploy(p, "shop", cloudformation.Input{Template: body}) // The test ends before it does.
		})
		p.Until(func() bool { return a.Journal.Entries.Count("nodegroup big") > 0 })
		p.Sleep(20*time.Minute + 5*time.Second)
		return nil
	}))
	a.Clock.Speed = a.Hurry(1)
	contains(t, a.run(0, "status -c shop").Stdout, "running", "20 min", "waiting", "node group big", "1.33", "downgrade to 1.32", "6 d 23 h")
	contains(t, a.run(0, "status --fleet prod").Stdout, "Fleet prod", "1 of 1", "shop")
	contains(t, a.run(0, "status --fleet other -o json").Stdout, `"resources":[]`)
	looks := make(chan struct{}, 1000)
	a.Journal.Watch(func(e journal.Entry) {
		if strings.HasPrefix(e.Line(), "dynamodb:Scan") {
			looks <- struct{}{}
		}
	})
	a.During = func(cmd *exec.Cmd) {
		for range 5 {
			<-looks
		}
		_ = cmd.Process.Signal(os.Interrupt)
	}
	contains(t, a.run(0, "status --watch --poll 100ms -o json").Stdout, `"state":"running","stage":"node groups to 1.33"`)
	for _, command := range []string{"apply -y --version 1.33", "cleanup", "drain -y --group big"} {
		contains(t, a.run(4, command+" -c shop").Stderr, "stack shop", "cluster shop")
	}
}

func TestADowngradeThroughTheCLI(t *testing.T) {
	a := start(t, "cluster: {version: 1.32}\nupgraded: 1.33")
	contains(t, a.run(0, "plan -c shop --version 1.32").Stdout, "1.33", "--downgrade")
	contains(t, a.run(0, "apply -y --poll 50ms -c shop --version 1.32 --downgrade").Stdout, "control plane shop: 1.33 → 1.32", "runs 1.32")
}

// The checks that need a real API server are in test/incluster.
func TestEachCheckFiresAndItsNearMissDoesNot(t *testing.T) {
	const (
		rolling = `steps: [deploy: {template: "shipped:examples/self-managed.yaml", parameters: {InitialVersion: "1.32", KubernetesVersion: "1.32", SubnetIds: subnet-a}, patch: {Resources: {%s}}}]`
		policy  = `Group: {UpdatePolicy: {AutoScalingRollingUpdate: {MaxBatchSize: 1}}}`
		byStack = "--stack shop --resource ControlPlane -p KubernetesVersion=1.33"

		ownImage = "images: {ami-00000034: 1.34, ami-00000035: 1.35}\ncluster: {version: 1.34, scalingGroups: {web: {image: ami-00000034}}}"
		// The user data is "kubelet --containerd=x".
		flagged = `{cluster: {version: 1.35, scalingGroups: {web: {launchTemplateVersion: $Latest}}}, steps: [outside: {launchTemplates: {web: {
  ImageId: "resolve:ssm:/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/x86_64/standard/recommended/image_id", UserData: a3ViZWxldCAtLWNvbnRhaW5lcmQ9eA==}}}]}`
	)
	cluster := func(fields string) string { return "cluster: {version: 1.32, " + fields + "}\n" }
	proxy := func(mode string) string {
		return cluster("addons: {kube-proxy: {configuration: 'mode: " + mode + "'}}")
	}
	for _, c := range []struct{ finding, fires, misses, args, missArgs string }{
		{finding: "blocker VersionNotOffered", args: "--version 1.38", missArgs: "--version 1.37"},
		{finding: "warning SupportStatus", fires: "cluster: {version: 1.31}", args: "--version 1.32", missArgs: "--version 1.33"},
		{finding: "info KubectlVersion", missArgs: "--version 1.32"},
		{finding: "blocker UnknownName", fires: cluster("nodegroups: {web: {}}"), args: "--exclude webb", missArgs: "--exclude web"},
		{finding: "blocker FreeAddresses", fires: cluster("freeAddresses: 9"), misses: cluster("freeAddresses: 10")},
		{finding: "blocker SurgeAddresses", fires: cluster("scalingGroups: {web: {}}") + "subnets: {subnet-nodes-a: 2, subnet-nodes-b: 0, subnet-nodes-c: 0}",
			args: "--set Nodes.Surge=3", missArgs: "--set Nodes.Surge=2"},
		{finding: "blocker ClusterHealth", fires: cluster("issue: Ec2SubnetNotFound"), misses: cluster("")},
		{finding: "warning AddonHealth", fires: cluster("addons: {coredns: {}}"), misses: cluster("addons: {coredns: {}}, nodegroups: {web: {}}")},
		{finding: "blocker NodeGroupState", fires: cluster("nodegroups: {web: {issue: Ec2LaunchTemplateNotFound}}"), misses: cluster("nodegroups: {web: {issue: AsgInstanceLaunchFailures}}")},
		{finding: "blocker NodeGroupState", fires: cluster("scalingGroups: {web: {suspended: [Launch]}}"), misses: cluster("scalingGroups: {web: {suspended: [AZRebalance]}}")},
		{finding: "warning UpgradeInsights", fires: cluster("insights: [{name: skew}]"), misses: cluster("insights: [{name: skew, removedIn: 1.34}]")},
		{finding: "not-checked UpgradeInsights", fires: cluster("insights: [{name: skew, status: UNKNOWN}]"), misses: cluster("")},
		{finding: "blocker RemovedAPI", fires: cluster("insights: [{api: /a, removedIn: 1.33, caller: c, ago: 47h}]"), misses: cluster("insights: [{api: /a, removedIn: 1.33, caller: c, ago: 49h}]")},
		{finding: "info DeprecatedAPI", fires: cluster("insights: [{api: /a, removedIn: 1.34, caller: c}]"), missArgs: "--version 1.34 --waive RemovedAPI"},
		{finding: "blocker AddonVersion", fires: cluster("addons: {kubecost_kubecost: {}}"), args: "--version 1.34"},
		{finding: "warning FreeAddresses", fires: cluster("subnets: [a, b, c]") + "subnets: {c: 4}", misses: cluster("subnets: [a, b, c]") + "subnets: {c: 5}"},
		{finding: "warning VersionTrap", fires: proxy("ipvs"), misses: proxy("nftables"), args: "--version 1.35", missArgs: "--version 1.35"},
		{finding: "not-checked VersionTrap", fires: ownImage, args: `--version 1.35 --set Nodes.Groups=[{"Name":"web","ImageId":"ami-00000035"}]`,
			misses: "cluster: {version: 1.34, scalingGroups: {web: {}}}", missArgs: "--version 1.35"},
		{finding: "blocker VersionTrap", fires: flagged, args: "--version 1.37", missArgs: "--version 1.36"},
		{finding: "blocker NodeImage", fires: cluster("scalingGroups: {web: {amiType: AL2_x86_64}}"), misses: cluster("scalingGroups: {web: {}}")},
		{finding: "blocker NodeImage", fires: "images: {ami-00000032: 1.32, ami-00000033: 1.33}\n" + cluster("scalingGroups: {web: {image: ami-00000032}}"),
			missArgs: `--set Nodes.Groups=[{"Name":"web","ImageId":"ami-00000033"}]`},
		{finding: "blocker KubeletSkew", fires: cluster("scalingGroups: {web: {version: 1.29, stack: other}}"), misses: cluster("scalingGroups: {web: {version: 1.30, stack: other}}")},
		{finding: "warning NodesLeft", fires: cluster("scalingGroups: {web: {stack: other}}"), misses: cluster("scalingGroups: {web: {}}")},
		{finding: "warning BlueGreen", fires: cluster("nodegroups: {a: {}, b: {}}"),
			args: `--set Nodes.BlueGreen=[{"Old":"c","New":"b"}]`, missArgs: `--set Nodes.BlueGreen=[{"Old":"a","New":"b"}]`},
		{finding: "blocker Alarm", fires: cluster("") + "alarms: {a: ALARM, b: INSUFFICIENT_DATA}", args: "--set HealthGate.Alarms=[a]", missArgs: "--set HealthGate.Alarms=[b]"},
		{finding: "blocker DowngradeEligibility", fires: cluster("upgradePolicy: STANDARD") + "upgraded: 1.33", misses: cluster("") + "upgraded: 1.33",
			args: "--version 1.32 --downgrade", missArgs: "--version 1.32 --downgrade"},
		{finding: "blocker StackRollsGroup", fires: fmt.Sprintf(rolling, policy), misses: fmt.Sprintf(rolling, ""), args: byStack, missArgs: byStack},
		{finding: "blocker StackChangesVersion", fires: fmt.Sprintf(rolling, ""), args: byStack + " -p InitialVersion=1.33", missArgs: byStack},
	} {
		for fires, source := range map[bool]string{true: c.fires, false: c.misses} {
			t.Run(fmt.Sprint(c.finding, " ", fires), func(t *testing.T) {
				a := start(t, slices.DeleteFunc([]string{source, c.fires, cluster("")}, func(s string) bool { return s == "" })[0])
				args := map[bool]string{true: c.args, false: c.missArgs}[fires]
				if !strings.Contains(args, "--version") && !strings.Contains(args, "--stack") {
					args += " --version 1.33"
				}
				code := 0
				if fires && strings.HasPrefix(c.finding, "blocker") {
					code = 3
				}
				findings := parse(t, a.run(code, "plan -c shop -o json "+args)).Findings
				if slices.ContainsFunc(findings, func(f struct{ Severity, Code string }) bool { return f.Severity+" "+f.Code == c.finding }) != fires {
					t.Errorf("the findings are %v", findings)
				}
			})
		}
	}
}
