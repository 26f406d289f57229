package rehearsal_test

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// stacked is a cluster whose stack can move the control plane by the upgrade resource, or by its own Version.
const stacked = `
cluster:
  version: 1.32
  access: true
  subnets: [subnet-a, subnet-b]
  addons: {kube-proxy: {}}
  nodegroups: {managed: {size: 2, labels: {pool: managed}}}
  scalingGroups: {own: {size: 2, labels: {pool: own}}}
stacks:
  - resources: {Cluster: shop}
    parameters: {KubernetesVersion: "1.32", ClusterVersion: "1.32", Password: PLANTED-1}
    body:
      Parameters:
        KubernetesVersion: {Type: String}
        ClusterVersion: {Type: String}
        Password: {Type: String, NoEcho: true}
      Resources:
        Cluster:
          Type: AWS::EKS::Cluster
          Properties: {Name: shop, Version: !Ref ClusterVersion}
        Database:
          Type: AWS::RDS::DBInstance
          DependsOn: Upgrade
          Properties: {MasterUserPassword: !Ref Password, MasterUsername: PLANTED-2}
        Upgrade:
          Type: Community::EKS::Upgrade
          Properties: {ClusterName: !Ref Cluster, Version: !Ref KubernetesVersion, Nodes: {MaxParallelGroups: 2}}`

// planted has a secret wherever Kubernetes can hold one, and a webhook that sees every eviction.
const planted = `
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {key: PLANTED-3}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {key: PLANTED-4}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
description: PLANTED-5
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, labels: {token: PLANTED-6}, annotations: {token: PLANTED-7}}
spec:
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search, token: PLANTED-8}, annotations: {token: PLANTED-9}}
    spec:
      nodeSelector: {pool: managed}
      priorityClassName: urgent
      volumes: [{name: logs, hostPath: {path: /PLANTED-10}}]
      initContainers: [{name: proxy, image: proxy:1, restartPolicy: Always, args: [PLANTED-11]}]
      containers:
        - name: search
          image: search:1
          command: [run, PLANTED-12]
          env: [{name: PLANTED_13, value: PLANTED-14}]
          livenessProbe: {httpGet: {port: 80, path: /PLANTED-15, httpHeaders: [{name: Authorization, value: PLANTED-16}]}}
          lifecycle: {preStop: {exec: {command: [PLANTED-17]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: backup}
spec:
  template:
    spec:
      nodeSelector: {pool: managed}
      restartPolicy: Never
      containers: [{name: backup, image: backup:1, args: [PLANTED-18]}]
---
apiVersion: v1
kind: Service
metadata: {name: search, annotations: {token: PLANTED-19}}
spec: {type: NodePort, selector: {app: search}, ports: [{port: 80}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: audit}
webhooks:
  - name: audit.example.com
    failurePolicy: Ignore
    clientConfig: {url: "%s/PLANTED-20"}
    matchConditions: [{name: all, expression: "request.name != 'PLANTED-21'"}]
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods/eviction, nodes]}]
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]`

func labDir(t *testing.T) string { return filepath.Dir(lab.Tool(t, "kube-apiserver")) }

// foretold is a lab cluster, with kwok for its kubelets. Its rehearsals run on a control plane of their own.
type foretold struct {
	*incluster.Cluster
	// connections counts those to the cluster's webhook.
	connections atomic.Int32
}

func startForetold(t *testing.T) *foretold {
	c := &foretold{Cluster: incluster.Start(t, stacked)}
	webhook := httptest.NewUnstartedServer(http.NotFoundHandler())
	webhook.Config.ConnState = func(net.Conn, http.ConnState) { c.connections.Add(1) }
	webhook.Config.ErrorLog = log.New(io.Discard, "", 0) // Nobody trusts its certificate.
	webhook.StartTLS()
	t.Cleanup(webhook.Close)
	c.Apply(t, fmt.Sprintf(planted, webhook.URL))
	c.Deploy(t,
		lab.DaemonSet{Name: "agent"},
		cart(lab.Budget{MaxUnavailable: "1"}),
		lab.StatefulPod{Name: "db", Zone: "us-east-1a", Pod: lab.Pod{NodeSelector: map[string]string{"pool": "managed"}}},
	)
	c.Settle(t)
	return c
}

func cart(budget lab.Budget) lab.Workload {
	return lab.Deployment{Name: "cart", Replicas: 4, Budget: budget, Pod: lab.Pod{NodeSelector: map[string]string{"pool": "own"}}}
}

// rehearse captures the cluster as it is now, and rehearses a change of one parameter.
func (c *foretold) rehearse(t *testing.T, code int, args ...string) report.Report {
	t.Helper()
	path, _ := captureOf(t, c.World, "--cluster", "shop", "--stack", "shop")
	holdsNoSecret(t, read(t, path))
	before := c.connections.Load()
	r := rehearse(t, code, path, append(args, "--lab", labDir(t))...)
	if c.connections.Load() != before {
		t.Error("the rehearsal reached the cluster's webhook")
	}
	return r
}

// One cluster serves all three, in this order, because a lab takes long to fill.
func TestRehearsalForetellsTheOutcome(t *testing.T) {
	t.Parallel()
	c := startForetold(t)
	const upgrade = `{deploy: {parameters: {KubernetesVersion: "1.33"}}, expect: {stack: "*"}}`

	t.Log("a blocking PDB")
	c.Deploy(t, cart(lab.Budget{MaxUnavailable: "0"}))
	c.Settle(t)
	r := c.rehearse(t, refused, "--version", "1.33")
	actual := c.Judge(upgrade)
	if !actual.Untouched() || r.Upgrade.StackStatus != actual.Stack || reasons(r.Upgrade) != actual.Reason {
		t.Errorf("foretold %s: %s\nand got %s: %s", r.Upgrade.StackStatus, reasons(r.Upgrade), actual.Stack, actual.Reason)
	}
	if !hasFinding(r, "blocker", "BlockingBudget", "default/cart") {
		t.Errorf("the PDB is not among the findings: %+v", r.Findings)
	}

	t.Log("a healthy cluster")
	c.Deploy(t, cart(lab.Budget{MaxUnavailable: "1"}))
	c.Settle(t)
	r = c.rehearse(t, passed, "--version", "1.33")
	actual = c.Judge(upgrade)
	if !actual.Succeeded() || len(actual.Unready) > 0 || r.Upgrade.StackStatus != actual.Stack || r.Rollback.StackStatus != "UPDATE_ROLLBACK_COMPLETE" {
		t.Errorf("foretold %s, and got %+v", r.Summary, actual)
	}
	sameWork(t, r.Upgrade, actual)
	for name, fewest := range map[string]int{"cart": 3, "search": 0, "db": 0, "backup": 0} {
		if w := workload(t, r.Upgrade, name); w.FewestReady != fewest || w.ReadyAfter != w.Replicas || w.Moves < w.Replicas {
			t.Errorf("got %+v, want all moved and Ready again, and %d Ready at the least", w, fewest)
		}
	}
	contains(t, strings.Join(r.NotShown, "\n"), "webhooks are checked, but never called", "made again: Job")

	t.Log("a stack that wedges")
	c.Settle(t)
	r = c.rehearse(t, wedged, "--parameter", "ClusterVersion=1.34")
	actual = c.Judge(`{deploy: {parameters: {ClusterVersion: "1.34", Password: new}}, fails: [Database], expect: {stack: UPDATE_ROLLBACK_FAILED}}`)
	if r.Upgrade.StackStatus != "UPDATE_COMPLETE" || r.Rollback.StackStatus != actual.Stack {
		t.Errorf("foretold %s, and got %s", r.Summary, actual.Stack)
	}
	const cause = "Unsupported Kubernetes minor version update from 1.34 to 1.32"
	contains(t, r.Summary, cause)
	contains(t, actual.Reason, cause)
}

// sameWork compares the updates, and the nodes that went. Which pod goes where is the scheduler's draw.
func sameWork(t *testing.T, play report.Play, actual incluster.Verdict) {
	t.Helper()
	for _, step := range play.Steps {
		version, _, _ := strings.Cut(step.To, " ")
		if step.Kind != report.ScalingGroup && actual.Entries.Count(pattern.Words("finished * "+version)) == 0 {
			t.Errorf("this was foretold, and did not happen: %+v", step)
		}
	}
	gone := map[string]bool{}
	for _, event := range journal.All[journal.NodeEvent](actual.Entries) {
		gone[event.Node] = event.Stage == journal.NodeTerminated
	}
	for _, node := range play.Nodes {
		if node.Launched == nil && (node.Terminated == nil || !gone[node.Name]) {
			t.Errorf("node %s was not replaced in both", node.Name)
		}
	}
	if len(play.Steps) != 4 || play.NodesReplaced != 4 {
		t.Errorf("got %d nodes replaced, and the steps %+v", play.NodesReplaced, play.Steps)
	}
}
