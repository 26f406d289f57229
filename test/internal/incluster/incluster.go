// Package incluster joins the simulator to the lab: simulated instances become nodes of a real
// Kubernetes control plane, and the built programs reach it with the tokens that they sign.
package incluster

import (
	"context"
	"io/fs"
	"maps"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/drain"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/live"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	shipped "github.com/eks-upgrade/eks-upgrade/template"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// The Kubernetes users of the handler and of the CLI.
const (
	Handler = "eks-upgrade"
	Person  = "administrator"
)

// Cluster is the scenario's cluster "shop", with the shipped RBAC role applied.
type Cluster struct {
	*lab.Lab
	*scenario.Player
	// Pace is how much faster than real time the simulation runs between invocations.
	Pace float64
	// Joining, if set, may change a node before it registers, as an image or user data would.
	Joining func(*lab.Node)

	t     testing.TB
	story strings.Builder
}

// Start plays a scenario against a new lab, and waits until its nodes are Ready.
func Start(t testing.TB, source string, options ...lab.Option) *Cluster {
	t.Helper()
	s, err := scenario.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	c := &Cluster{t: t, Pace: 20}
	var running atomic.Pointer[world.World]
	c.Lab = lab.Start(t, append(options, lab.WithClusterName("shop"), lab.WithIdentities(func(key string) (lab.Identity, bool) {
		return live.Identify(running.Load(), "shop", key)
	}))...)
	c.Grant("rbac.yaml")
	nodes := bridge{Lab: c.Lab, Drainer: drain.New(c.Admin, func(err error) { t.Error(err) }), t: t, joining: c.joining, running: &running}
	config := world.Config{Handler: built.Program(t, "cmd/registry-type"), Relay: built.Program(t, "cmd/kube-relay"), Kubernetes: nodes}
	config.CLI = built.Program(t, "cmd/eks-upgrade")
	if c.Player, err = s.Start(scenario.Options{Config: config, Story: &c.story}); err != nil {
		t.Fatal(err)
	}
	audit := &auditor{lab: c.Lab, journal: c.Journal, surge: c.Scaling.SurgeNodes}
	c.Journal.Watch(audit.watch)
	c.Audit = audit.read
	t.Cleanup(c.Close)
	c.Clock.Speed = func(awaiting bool) float64 {
		switch {
		case awaiting:
			return 1
		case c.EKS.AwaitsKubernetes(), c.Registry.Requests > 0 && !c.EKS.Updating():
			return c.Pace
		default:
			return 0 // Nothing waits for the real cluster.
		}
	}
	c.check(c.Steps(s.Steps))
	c.Settle(t)
	return c
}

func (c *Cluster) joining(node *lab.Node) {
	if c.Joining != nil {
		c.Joining(node)
	}
}

// Grant applies one of the shipped RBAC manifests.
func (c *Cluster) Grant(name string) {
	c.t.Helper()
	manifest, err := fs.ReadFile(shipped.Files, "kubernetes/"+name)
	c.check(err)
	c.Apply(c.t, string(manifest))
}

// Play plays one step, and ends the test unless it goes as expected.
func (c *Cluster) Play(source string) {
	c.t.Helper()
	step, err := scenario.ParseStep(source)
	c.check(err)
	c.check(c.Step(step))
}

// Get runs kubectl, and returns what it prints.
func (c *Cluster) Get(args ...string) string {
	c.t.Helper()
	out, err := c.Kubectl(c.t.Context(), args...)
	c.check(err)
	return strings.TrimSpace(out)
}

func (c *Cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%s\n%v", c.story.String(), err)
	}
}

// bridge is the lab as the simulator's Kubernetes.
type bridge struct {
	*lab.Lab
	*drain.Drainer
	t       testing.TB
	joining func(*lab.Node)
	running *atomic.Pointer[world.World]
}

func (b bridge) Attach(w *world.World) { b.running.Store(w) }

func (b bridge) report(err error) {
	if err != nil {
		b.t.Error(err)
	}
}

func (b bridge) Address(string, bool) (string, []byte) { return b.Endpoint, b.CA }

func (b bridge) Join(n autoscaling.Node) {
	labels := map[string]string{"group": n.Group}
	maps.Copy(labels, n.Labels)
	node := lab.Node{
		Name: n.Hostname, ProviderID: "aws:///" + n.Zone + "/" + n.ID, Zone: n.Zone, KubeletVersion: "v" + n.Kubelet.String() + ".0-eks-0000000", Labels: labels,
	}
	b.joining(&node)
	b.report(b.AddNode(context.Background(), node))
}

func (b bridge) Leave(n autoscaling.Node, outside bool) {
	cause := lab.Terminated
	if outside {
		cause = lab.Lost
	}
	b.report(b.RemoveNode(context.Background(), n.Hostname, cause))
}

func (b bridge) Open(n autoscaling.Node) bool {
	node, err := b.Admin.CoreV1().Nodes().Get(context.Background(), n.Hostname, metav1.GetOptions{})
	return err == nil && !node.Spec.Unschedulable
}

func (b bridge) Marks(string) []string {
	marks, err := live.Marks(context.Background(), b.Admin)
	b.report(err)
	return marks
}
