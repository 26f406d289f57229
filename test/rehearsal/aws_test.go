package rehearsal_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/kubernetes"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

const small = `cluster: {version: 1.33, addons: {kube-proxy: {}}, nodegroups: {web: {size: 3}}}`

// varied has a little of everything that a capture copies, under names that a renamed one must not have.
const varied = `
name: acme-prod
start: 2026-10-05T08:00:00Z
images: {ami-0aaaaaaaaaaaaaaaa: 1.33}
parameters: {/acme/image: ami-0aaaaaaaaaaaaaaaa}
launchTemplates:
  acme-golden: {ImageId: ami-0aaaaaaaaaaaaaaaa, UserData: "export TOKEN=PLANTED-1"}
  acme-aliased: {ImageId: "resolve:ssm:/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id"}
publishAddons: {vendor_agent: {version: v3.0.0-eksbuild.1, from: 1.31, to: 1.36, defaultFor: [1.33]}}
cluster:
  version: 1.33
  access: true
  subnets: [subnet-0a, subnet-0b]
  insights: [{name: old API, status: WARNING, api: /apis/x/v1beta1/things, removedIn: 1.36, caller: wombat, ago: 48h}]
  addons:
    vpc-cni: {role: "arn:aws:iam::123456789012:role/acme-cni"}
    kube-proxy: {}
    coredns: {configuration: "password: PLANTED-2"}
    vendor_agent: {}
  nodegroups:
    payments: {size: 4, maxUnavailablePercentage: 50, tags: {owner: PLANTED-3}, labels: {note: PLANTED-4}}
    ledger: {size: 2, version: 1.32, amiType: BOTTLEROCKET_ARM_64, updateStrategy: MINIMAL}
    golden: {size: 1, launchTemplate: acme-golden}
    idle: {size: 0}
  scalingGroups:
    reports: {size: 3, otherTags: 2}
    invoices: {size: 4, weight: 2, mixed: []}
    aliased: {size: 1, launchTemplate: acme-aliased, launchTemplateVersion: $Latest}
steps:
  - outside: {publishImages: [1.34, 1.35], images: {ami-0bbbbbbbbbbbbbbbb: 1.35}}`

const variedChange = `{"ClusterName": "acme-prod", "Version": "1.35", "Nodes": {"MaxParallelGroups": 6, "Groups": [{"Name": "golden", "ImageId": "ami-0bbbbbbbbbbbbbbbb"}]}}`

func TestCopyGetsTheSamePlanAsTheCluster(t *testing.T) {
	t.Parallel()
	original := account(t, varied)
	properties := save(t, "upgrade.json", variedChange)
	path, _ := captureOf(t, original.World, "--cluster", "acme-prod")
	file := filepath.Join(t.TempDir(), "copy.yaml")
	sim(t, passed, "rehearse", withoutKubernetes(t, path), "--file", properties, "--scenario", file)
	s, err := scenario.Load(file)
	must(t, err)
	s.Steps = nil
	s.Stacks = nil
	source, err := s.Encode()
	must(t, err)

	// A copy takes some seconds to set up.
	seconds := regexp.MustCompile(`:\d\dZ`)
	var plans []string
	for _, p := range []*scenario.Player{original, account(t, string(source))} {
		plan := built.NewCLI(t, p.World).Run(0, "plan", "--file", properties).Stdout
		plans = append(plans, seconds.ReplaceAllString(plan, ""))
	}
	if diff := cmp.Diff(plans[0], plans[1]); diff != "" {
		t.Errorf("the copy's plan differs (-cluster +copy):\n%s", diff)
	}
}

// withoutKubernetes gives the capture as it is from a cluster whose API cannot be read.
func withoutKubernetes(t *testing.T, path string) string {
	t.Helper()
	var parts map[string]json.RawMessage
	must(t, json.Unmarshal([]byte(read(t, path)), &parts))
	delete(parts, "kubernetes")
	content, err := json.Marshal(parts)
	must(t, err)
	return save(t, "aws.json", string(content))
}

func TestCaptureOnlyReadsAndKeepsNoSecret(t *testing.T) {
	t.Parallel()
	p := account(t, varied)
	from := len(p.Journal.Entries)
	path, printed := captureOf(t, p.World, "--cluster", "acme-prod")
	calls := journal.All[*journal.Call](p.Journal.Entries[from:])
	if len(calls) == 0 {
		t.Error("the simulator saw no call")
	}
	for _, call := range calls {
		if call.Writes {
			t.Errorf("%s can change something", call.Line())
		}
	}
	contains(t, printed, "Reading the launch templates", "cluster acme-prod on 1.33; add-ons: 4, groups: 7, nodes: 13")
	holdsNoSecret(t, read(t, path))

	r := rehearse(t, passed, path, "--file", save(t, "upgrade.json", variedChange))
	for code, object := range map[string]string{"AddonConfiguration": "coredns", "VersionTrap": "node group golden", "WorkloadHealth": "acme-prod"} {
		if !hasFinding(r, "not-checked", code, object) {
			t.Errorf("%s of %s is not reported as not-checked: %+v", code, object, r.Findings)
		}
	}
	contains(t, strings.Join(r.NotShown, "\n"), "the lab's programs did not run", "micromamba create", "ami-0bbbbbbbbbbbbbbbb")
	if r.Upgrade.NodesReplaced != 13 || r.Upgrade.Version != "1.35" || r.Rollback.StackStatus != "UPDATE_ROLLBACK_COMPLETE" || r.Kubernetes != "" {
		t.Errorf("got %+v", r)
	}
}

// holdsNoSecret also looks for each way in which base64 can spell the planted word.
func holdsNoSecret(t *testing.T, content string) {
	t.Helper()
	spellings := []string{"PLANTED"}
	for offset := range 3 {
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte("PLANTED-"[offset:][:6])))
	}
	for line := range strings.Lines(content) {
		for _, spelling := range spellings {
			if strings.Contains(line, spelling) {
				t.Errorf("a secret is in the capture: %s", line)
			}
		}
	}
}

func TestRenamedScenarioPlays(t *testing.T) {
	t.Parallel()
	path, _ := captureOf(t, account(t, varied).World, "--cluster", "acme-prod")
	file := filepath.Join(t.TempDir(), "bug.yaml")
	sim(t, passed, "rehearse", withoutKubernetes(t, path), "--file", save(t, "upgrade.json", variedChange), "--scenario", file, "--rename")
	lacksNames(t, read(t, file), "acme", "prod", "payments", "ledger", "golden", "reports", "invoices", "wombat")
	contains(t, sim(t, passed, "run", file).Stdout, "control-plane 1.35", "UPDATE_COMPLETE", "--- PASS")
}

func lacksNames(t *testing.T, content string, names ...string) {
	t.Helper()
	for line := range strings.Lines(content) {
		for _, name := range names {
			if strings.Contains(line, name) {
				t.Errorf("%s was not renamed: %s", name, line)
			}
		}
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	path, _ := captureOf(t, account(t, small).World, "--cluster", "shop")
	for fault, want := range map[string]struct{ reason, version string }{
		"control-plane-fails": {"Unknown", "1.33"},
		"addon-fails":         {"ConfigurationConflict", "1.34"},
		"no-capacity":         {"NodeCreationFailure", "1.34"},
		"nodes-never-join":    {"NodeCreationFailure", "1.34"},
		"cancel":              {"cancelled", "1.34"},
	} {
		t.Run(fault, func(t *testing.T) {
			r := rehearse(t, passed, path, "--version", "1.34", "--fail", fault)
			contains(t, reasons(r.Upgrade), want.reason)
			if r.Verdict != report.Recovered || r.Upgrade.StackStatus != "UPDATE_ROLLBACK_COMPLETE" || r.Upgrade.Version != want.version {
				t.Errorf("got %s, %s on %s", r.Verdict, r.Upgrade.StackStatus, r.Upgrade.Version)
			}
		})
	}
	t.Run("one that cannot strike is no pass", func(t *testing.T) {
		properties := save(t, "upgrade.yaml", "Version: '1.34'\nNodes: {Exclude: [web]}")
		contains(t, sim(t, badInput, "rehearse", path, "--file", properties, "--fail", "nodes-never-join").Stderr, "nothing in it met the fault")
	})
	t.Run("a refusal", func(t *testing.T) {
		r := rehearse(t, refused, path, "--version", "1.49")
		if !hasFinding(r, "blocker", "VersionNotOffered", "") || r.Rollback != nil || len(r.Upgrade.Steps) > 0 {
			t.Errorf("got %+v", r)
		}
	})
}

func TestCaptureSaysWhatItCouldNotRead(t *testing.T) {
	t.Parallel()
	p := account(t, small)
	path := filepath.Join(t.TempDir(), "capture.json")
	cli := built.NewSimulator(t, p.World)
	deny := func(calls ...string) {
		p.Clock.Do(func() {
			for _, call := range calls {
				p.Gateway.Inject(&gateway.Fault{Rule: pattern.Rule{Words: pattern.Words(call)}, Kind: gateway.Denied})
			}
		})
	}
	deny("eks:ListInsights", "ssm:GetParameter")
	p.Clock.Do(func() {
		p.Kubernetes.(*kubernetes.Server).Handler = func(kubernetes.Request) (int, any) { return http.StatusForbidden, nil }
	})
	missing := []string{"lacks the upgrade insights: access was denied", "lacks EKS's newest AMIs", "all of Kubernetes: access was denied"}
	contains(t, cli.Run(0, "capture", "--cluster", "shop", "--out", path).Stderr, missing...)
	contains(t, sim(t, passed, "rehearse", path, "--version", "1.34").Stdout, "the capture has no Kubernetes", "the upgrade insights")
	contains(t, sim(t, badInput, "rehearse", path, "--version", "1.34", "--require-lab").Stderr, "no Kubernetes")

	before := read(t, path)
	deny("eks:ListNodegroups")
	contains(t, cli.Run(failed, "capture", "--cluster", "shop", "--out", path).Stderr, "reading the managed node groups", "eks:ListNodegroups")
	contains(t, cli.Run(failed, "capture", "--cluster", "nowhere", "--out", path).Stderr, "No cluster found")
	if read(t, path) != before {
		t.Error("a capture that failed changed the file")
	}
}

func TestBadInputIsRefusedBeforeAnythingIsPlayed(t *testing.T) {
	t.Parallel()
	path, _ := captureOf(t, account(t, small).World, "--cluster", "shop")
	whole := read(t, path)
	for want, args := range map[string][]string{
		"give the change":        {path},
		"is damaged":             {save(t, "cut.json", whole[:len(whole)/2]), "--version", "1.34"},
		"over the limit":         {save(t, "large.json", strings.Replace(whole, `"size": 3`, `"size": 3000000`, 1)), "--version", "1.34"},
		"no such file":           {path + ".missing", "--version", "1.34"},
		"no fault":               {path, "--version", "1.34", "--fail", "meteor"},
		"needs the lab":          {path, "--version", "1.34", "--fail", "pods-never-start"},
		"micromamba":             {path, "--version", "1.34", "--require-lab"},
		"lacks etcd":             {path, "--version", "1.34", "--lab", t.TempDir()},
		"must end in":            {path, "--version", "1.34", "--report", "report.pdf"},
		"cannot be written":      {path, "--version", "1.34", "--report", filepath.Join(t.TempDir(), "no", "report.md")},
		"would be overwritten":   {path, "--version", "1.34", "--report", path},
		"NAME=VALUE":             {path, "--parameter", "Version"},
		"--output cannot":        {path, "--version", "1.34", "-o", "pdf"},
		"unknown flag: --strict": {path, "--version", "1.34", "--strict"},
	} {
		printed := sim(t, badInput, append([]string{"rehearse"}, args...)...).Stderr
		if !strings.Contains(printed, want) || strings.Contains(printed, "Making a copy") {
			t.Errorf("%s: got %q, want %q", fmt.Sprint(args[1:]), printed, want)
		}
	}
}
