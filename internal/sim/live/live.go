// Package live makes the lab's control plane the Kubernetes of a simulated cluster. Scheduling and
// eviction are Kubernetes' own. The simulator plays the kubelets, so that pods start in simulated time.
package live

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/drain"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lab"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// Config says which control plane to run.
type Config struct {
	// Bin is the directory of the lab's programs.
	Bin     string
	Cluster string
	// Version, if set, is an older minor to serve.
	Version string
}

// Cluster implements [world.Kubernetes] and [world.Workloads]. It needs the clock's lock, as all that is simulated does.
type Cluster struct {
	*drain.Drainer

	plane  *lab.ControlPlane
	client kubernetes.Interface
	name   string
	world  atomic.Pointer[world.World]
	// ctx ends with Close.
	ctx       context.Context
	cancel    context.CancelFunc
	informers informers.SharedInformerFactory
	running   bool
	// brokenPods is as in [Cluster.BreakPods].
	brokenPods bool

	nodes  nodes
	pods   map[types.UID]*corev1.Pod
	starts starts
	pace   pace
	census *Census

	mu      sync.Mutex
	failure error
}

// Start brings up an API server. The controllers follow when the first objects have been loaded, and take those over as they are.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	c := &Cluster{name: config.Cluster, nodes: newNodes(), pods: map[types.UID]*corev1.Pod{}, starts: starts{pending: map[types.UID]*start{}}}
	var err error
	c.plane, err = lab.Start(ctx, lab.Config{
		Bin: config.Bin, ClusterName: config.Cluster, Version: config.Version, Identify: c.identify,
		APIServerFlags: []string{"--enable-priority-and-fairness=false"},
		DisabledAdmission: []string{
			// Webhooks are loaded for the checks to read, and are never called.
			"MutatingAdmissionWebhook", "ValidatingAdmissionWebhook",
			// These judge parts of a pod that a capture does not have.
			"PodSecurity", "RuntimeClass",
			// A node is Ready when it joins.
			"TaintNodesByCondition",
		},
	})
	if err != nil {
		return nil, fmt.Errorf("starting the lab: %w", err)
	}
	c.ctx, c.cancel = context.WithCancel(ctx)
	c.client = c.plane.System
	c.Drainer = drain.New(c.client, c.report)
	c.informers = informers.NewSharedInformerFactory(c.client, 0)
	return c, nil
}

// Attach implements [world.Attacher].
func (c *Cluster) Attach(w *world.World) {
	c.world.Store(w)
	w.Clock.Speed = c.speed
	w.Journal.Watch(c.followAddons())
}

// identify gives every right to whoever has an access entry.
func (c *Cluster) identify(accessKeyID string) (lab.Identity, bool) {
	identity, known := Identify(c.world.Load(), c.name, accessKeyID)
	identity.Groups = []string{administrators}
	return identity, known
}

// Address implements [world.Kubernetes]. Even a private cluster can be reached.
func (c *Cluster) Address(string, bool) (string, []byte) { return c.plane.Endpoint, c.plane.CA }

// Marks implements [world.Kubernetes].
func (c *Cluster) Marks(string) []string {
	marks, err := Marks(c.ctx, c.client)
	c.report(err)
	return marks
}

// Evict implements [eks.Kubernetes].
func (c *Cluster) Evict(n autoscaling.Node) (empty bool) {
	if empty = c.Drainer.Evict(n); !empty {
		c.pace.stir()
	}
	return empty
}

// BreakPods implements [world.Workloads].
func (c *Cluster) BreakPods(broken bool) { c.brokenPods = broken }

// DeleteBudgets deletes PodDisruptionBudgets, each given as NAMESPACE/NAME.
func (c *Cluster) DeleteBudgets(budgets []string) error {
	for _, budget := range budgets {
		namespace, name, _ := strings.Cut(budget, "/")
		if err := c.client.PolicyV1().PodDisruptionBudgets(namespace).Delete(c.ctx, name, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// Apply implements [world.Workloads].
func (c *Cluster) Apply(objects manifest.List) error {
	for _, o := range objects {
		if o.GetKind() != "Node" {
			continue
		}
		var node corev1.Node
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &node); err != nil {
			return fmt.Errorf("node %s: %w", o.GetName(), err)
		}
		c.nodes.addModel(&node)
	}
	defer c.pace.stir()
	return objects.Apply(c.ctx, c.plane.AdminConfig())
}

// startControllers is called without the clock's lock.
func (c *Cluster) startControllers() error {
	core, apps := c.informers.Core().V1(), c.informers.Apps().V1()
	stir := cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { c.pace.stir() },
		UpdateFunc: func(_, _ any) { c.pace.stir() },
		DeleteFunc: func(any) { c.pace.stir() },
	}
	for _, informer := range []cache.SharedIndexInformer{
		core.Nodes().Informer(), core.PersistentVolumes().Informer(), core.PersistentVolumeClaims().Informer(), core.Services().Informer(),
		apps.Deployments().Informer(), apps.ReplicaSets().Informer(), apps.StatefulSets().Informer(), apps.DaemonSets().Informer(),
		c.informers.Policy().V1().PodDisruptionBudgets().Informer(), c.informers.Discovery().V1().EndpointSlices().Informer(),
	} {
		if _, err := informer.AddEventHandler(stir); err != nil {
			return err
		}
	}
	if _, err := core.Nodes().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{UpdateFunc: c.observeNode}); err != nil {
		return err
	}
	pods, err := core.Pods().Informer().AddEventHandler(podEvents{c})
	if err != nil {
		return err
	}
	c.informers.Start(c.ctx.Done())
	c.informers.WaitForCacheSync(c.ctx.Done())
	cache.WaitForCacheSync(c.ctx.Done(), pods.HasSynced)
	return c.plane.StartControllers(c.ctx)
}

// report keeps the first error of the lab's own work.
func (c *Cluster) report(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure == nil {
		c.failure = err
	}
}

// Failure says why what happened in the lab cannot be trusted, or is nil.
func (c *Cluster) Failure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := errors.Join(c.plane.Failure(), c.failure); err != nil {
		return fmt.Errorf("the lab broke: %w", err)
	}
	return nil
}

// Close stops the programs. It is called without the clock's lock.
func (c *Cluster) Close() {
	c.cancel()
	c.informers.Shutdown()
	c.plane.Stop()
}

func (c *Cluster) now() time.Time { return c.world.Load().Clock.Now() }
