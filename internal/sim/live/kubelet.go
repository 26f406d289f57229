package live

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/manifest"
)

// defaultStart is how long a pod takes to be Ready if it does not say.
const defaultStart = 10 * time.Second

// starts has the pods that are on a node, and are not seen running yet.
type starts struct {
	pending map[types.UID]*start
	// address is the last that a pod was given.
	address netip.Addr
}

type start struct {
	pod   *corev1.Pod
	delay time.Duration
	ready bool
	// reported says that the API server has been told, and that the watch will show it.
	reported bool
}

// podEvents plays the kubelets. Its methods are called in the order of the events, without the clock's lock.
type podEvents struct{ c *Cluster }

func (e podEvents) OnAdd(o any, _ bool) { e.c.observe(o.(*corev1.Pod), false) }

func (e podEvents) OnUpdate(before, after any) {
	if previous := before.(*corev1.Pod); previous.UID != after.(*corev1.Pod).UID {
		e.c.observe(previous, true) // The watch was broken while a pod gave its name to the next.
	}
	e.c.observe(after.(*corev1.Pod), false)
}

func (e podEvents) OnDelete(o any) {
	if missed, ok := o.(cache.DeletedFinalStateUnknown); ok {
		o = missed.Obj
	}
	e.c.observe(o.(*corev1.Pod), true)
}

func (c *Cluster) observe(pod *corev1.Pod, deleted bool) {
	c.pace.stir()
	defer c.pace.stir()
	c.world.Load().Clock.Do(func() {
		before := c.pods[pod.UID]
		c.pods[pod.UID] = pod
		if deleted {
			delete(c.pods, pod.UID)
		}
		if c.census != nil {
			c.census.observe(before, c.pods[pod.UID], c.now())
		}
		if deleted || pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodPending {
			delete(c.starts.pending, pod.UID)
		}
		switch node := pod.Spec.NodeName; {
		case deleted:
			c.releaseFargateNode(pod)
			c.recreate(pod)
		case pod.DeletionTimestamp != nil, c.nodes.gone[node]:
			c.kill(pod)
		case node == "" && onFargate(pod):
			c.report(c.placeOnFargate(pod))
		case node != "" && pod.Status.Phase == corev1.PodPending && c.starts.pending[pod.UID] == nil:
			c.startLater(pod)
		}
	})
}

func (c *Cluster) startLater(pod *corev1.Pod) {
	delay, err := time.ParseDuration(pod.Annotations[manifest.StartDelay])
	if err != nil {
		delay = defaultStart
	}
	_, unready := pod.Annotations[manifest.Unready]
	broken := c.brokenPods && c.nodes.broken[pod.Spec.NodeName] && !ofDaemonSet(pod)
	s := &start{pod: pod, delay: delay, ready: !unready && !broken}
	c.starts.pending[pod.UID] = s
	c.world.Load().Clock.After(max(delay, 0), func() {
		if c.starts.pending[pod.UID] == s {
			c.startNow(s)
		}
	})
}

// startAll starts the pods whose time has not come yet, and reports whether there were any.
func (c *Cluster) startAll() bool {
	var all []*start
	for _, s := range c.starts.pending {
		all = append(all, s)
	}
	return c.startNow(all...) > 0
}

func (c *Cluster) startNow(starts ...*start) (started int) {
	var requests errgroup.Group
	requests.SetLimit(8)
	for _, s := range starts {
		if s.reported {
			continue
		}
		s.reported = true
		started++
		address := c.starts.nextAddress()
		requests.Go(func() error { return c.reportRunning(s, address) })
	}
	c.report(requests.Wait())
	if started > 0 {
		c.pace.stir()
	}
	return started
}

// nextAddress is one of the range that is set aside for tests. Nothing listens there.
func (s *starts) nextAddress() string {
	addresses := netip.MustParsePrefix("198.18.0.0/15")
	if s.address = s.address.Next(); !addresses.Contains(s.address) {
		s.address = addresses.Addr().Next()
	}
	return s.address.String()
}

func (c *Cluster) reportRunning(s *start, address string) error {
	pod := s.pod
	// So a capture of this cluster finds the same delay.
	since := metav1.NewTime(condition(pod, corev1.PodScheduled).LastTransitionTime.Add(s.delay))
	ready := coreapply.PodCondition().WithType(corev1.PodReady).WithStatus(corev1.ConditionTrue).WithLastTransitionTime(since)
	if !s.ready {
		ready.WithStatus(corev1.ConditionFalse).WithReason("ContainersNotReady")
	}
	status := coreapply.PodStatus().WithPhase(corev1.PodRunning).WithPodIP(address).WithConditions(ready)
	patch, err := json.Marshal(coreapply.Pod(pod.Name, pod.Namespace).WithUID(pod.UID).WithStatus(status))
	if err != nil {
		return err
	}
	_, err = c.client.CoreV1().Pods(pod.Namespace).Patch(c.ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	// The UID makes the patch invalid for a successor of the same name.
	if ignoreGone(err) != nil && !apierrors.IsInvalid(err) {
		return fmt.Errorf("starting pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}

// kill ends a pod's grace period. A pod stops at once, since a capture cannot tell how long it would take.
func (c *Cluster) kill(pod *corev1.Pod) {
	if stopped(pod) {
		return
	}
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	c.report(ignoreGone(c.client.CoreV1().Pods(pod.Namespace).Delete(c.ctx, pod.Name, options)))
}

// recreate does for a pod what its operator or its Job would.
func (c *Cluster) recreate(gone *corev1.Pod) {
	if gone.Annotations[manifest.StandIn] != manifest.Recreate {
		return
	}
	next := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: gone.Namespace, Name: gone.Name, Labels: gone.Labels, Annotations: maps.Clone(gone.Annotations), OwnerReferences: gone.OwnerReferences,
		},
		Spec: gone.Spec,
	}
	next.Spec.NodeName = ""
	delete(next.Annotations, manifest.Node)
	_, err := c.client.CoreV1().Pods(next.Namespace).Create(c.ctx, next, metav1.CreateOptions{})
	c.report(err)
}

func stopped(pod *corev1.Pod) bool {
	return pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds == 0
}

func ofDaemonSet(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "DaemonSet"
}

// healthy is how a PodDisruptionBudget counts a pod.
func healthy(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}
