package rehearsal_test

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
)

func onlyLong(t *testing.T) {
	t.Helper()
	long.Only(t)
	t.Parallel()
}

func sample(t *testing.T) string { return filepath.Join(built.Root(t), "samples", "storefront.json") }

func TestSampleWithoutTheLab(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	page, markdown := filepath.Join(dir, "report.html"), filepath.Join(dir, "report.md")
	result := sim(t, passed, "rehearse", sample(t), "--version", "1.35", "--report", page, "--report", markdown)
	contains(t, result.Stdout, "PASSED", "the lab's programs did not run")
	contains(t, result.Stderr, "Playing the rollback")
	contains(t, read(t, page), "<svg", "storefront")
	contains(t, read(t, markdown), "| ", "storefront")
}

// Its webhooks are never called, so one that would refuse everything changes nothing.
func TestScenarioWithManifests(t *testing.T) {
	t.Parallel()
	path := save(t, "scenario.yaml", `
cluster: {version: 1.33, access: true, nodegroups: {web: {size: 2}}}
manifests:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: cart, namespace: shop}
    spec:
      selector: {matchLabels: {app: cart}}
      template:
        metadata: {labels: {app: cart}}
        spec: {containers: [{name: cart, image: "cart:1"}]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: closed}
    webhooks:
      - name: closed.example.com
        clientConfig: {url: "https://127.0.0.1:1"}
        rules: [{operations: ["*"], apiGroups: [""], apiVersions: [v1], resources: [pods, pods/*]}]
        sideEffects: None
        admissionReviewVersions: [v1]
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.34"}
    when:
      - line: nodegroup web
        outside:
          manifests:
            - |
              apiVersion: policy/v1
              kind: PodDisruptionBudget
              metadata: {name: cart, namespace: shop}
              spec: {minAvailable: 1, selector: {matchLabels: {app: cart}}}
    expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [PodEvictionFailure]}`)
	contains(t, sim(t, failed, "run", path).Stderr, "holds manifests", "micromamba")
	contains(t, sim(t, passed, "run", path, "--lab", labDir(t)).Stdout, "--- PASS")
}

func TestSampleInTheLab(t *testing.T) {
	onlyLong(t)
	r := rehearse(t, passed, sample(t), "--version", "1.35", "--lab", labDir(t))
	if r.Upgrade.Status != "Complete" || r.Upgrade.NodesReplaced != 12 {
		t.Errorf("got %s (%s), with %d nodes replaced", r.Upgrade.Status, r.Upgrade.Message, r.Upgrade.NodesReplaced)
	}
	for name, guaranteed := range map[string]int{"web": 9, "cart": 3, "db": 2} {
		if w := workload(t, r.Upgrade, name); w.FewestReady < guaranteed || w.FewestReady == w.Replicas {
			t.Errorf("got %+v, and its PDB keeps %d", w, guaranteed)
		}
	}
	if w := workload(t, r.Upgrade, "search"); w.Down < 150 {
		t.Errorf("got %+v, and its one pod takes 150 s to start", w)
	}
	contains(t, strings.Join(r.NotShown, "\n"), "does not have 1.35")
}

func TestPodsThatNeverStartStopTheUpgrade(t *testing.T) {
	onlyLong(t)
	r := rehearse(t, passed, sample(t), "--version", "1.35", "--fail", "pods-never-start", "--lab", labDir(t))
	if w := r.Upgrade.Workloads[0]; r.Verdict != report.Recovered || w.FewestReady >= w.ReadyBefore || r.Upgrade.NodesReplaced >= 12 {
		t.Errorf("got %s after %d nodes, and the worst workload is %+v", r.Verdict, r.Upgrade.NodesReplaced, w)
	}
	contains(t, reasons(r.Upgrade), "allows 0 disruptions", "PodEvictionFailure")
}

func TestRenamedWorkloadsPlay(t *testing.T) {
	onlyLong(t)
	path := filepath.Join(t.TempDir(), "bug.yaml")
	sim(t, passed, "rehearse", sample(t), "--version", "1.35", "--scenario", path, "--rename")
	lacksNames(t, read(t, path), "storefront", "shop", "cart", "search", "thumbnails", "monitoring", "example")
	contains(t, sim(t, passed, "run", path, "--lab", labDir(t)).Stdout, "--- PASS")
}

func TestABudgetThatAnOperatorOpensIsNotChecked(t *testing.T) {
	onlyLong(t)
	// One pod of db becomes a primary, and the PDB covers that one alone.
	var c capture.Capture
	must(t, json.Unmarshal([]byte(read(t, sample(t))), &c))
	primary := map[string]string{"role": "primary"}
	for _, w := range c.Kubernetes.Workloads {
		if w.Name == "db" {
			maps.Copy(w.Pods[0].Labels, primary)
		}
	}
	for i, b := range c.Kubernetes.Budgets {
		if b.Name == "db" {
			c.Kubernetes.Budgets[i].Spec = policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: primary}}
		}
	}
	content, err := c.Encode()
	must(t, err)
	r := rehearse(t, passed, save(t, "primary.json", string(content)), "--version", "1.35", "--lab", labDir(t))
	contains(t, r.Summary, "only if operators open these PodDisruptionBudgets: shop/db")
	if !hasFinding(r, "not-checked", "BlockingBudget", "shop/db") {
		t.Errorf("got %+v", r.Findings)
	}
}
