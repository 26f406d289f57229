// Package drain empties nodes by eviction, many at once, in slices short enough for an invocation.
// All that it knows between slices is in the nodes' marks.
package drain

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

const (
	// tick is how soon a budget that has made room is noticed.
	tick = 250 * time.Millisecond
	// idleLimit ends a slice in which nothing happens. Waiting between invocations is cheaper.
	idleLimit = 6 * time.Second
	// deregistration lets load balancers notice that a node has left them.
	deregistration = 15 * time.Second
	// detachLimit bounds the wait for volumes. Terminating the instance detaches them too.
	detachLimit = 5 * time.Minute
)

// Drainer drains nodes.
type Drainer struct {
	Kube  *kube.Client
	Rules spec.Drain
	// Force deletes the pods that are still held when the drain times out.
	Force bool
	// Manual is a person's drain. Since is when they began it: the marks of an earlier one do not time it out.
	Manual bool
	Since  time.Time
	// ScaledUp are the workloads that were given an extra replica for this drain.
	ScaledUp []kube.ScaledUp
	Now      func() time.Time
	Log      *slog.Logger
}

// Progress is where a slice left the nodes.
type Progress struct {
	// Drained have no pod or volume left, and have left their load balancers.
	Drained []*cluster.Node
	// Waiting says what each of the others waits for.
	Waiting []string
	// Active means that pods were moving when the slice ended.
	Active bool
}

// Stuck is a drain that cannot finish without the user.
type Stuck []string

func (s Stuck) Error() string { return strings.Join(s, ". ") }

// nodeDrain is a node in a slice.
type nodeDrain struct {
	node *cluster.Node
	// pods have yet to leave, and stay are those that will not.
	pods, stay []*cluster.Pod
	stale      bool
	moved      bool
	// obstacles gives, for the pods that could not be evicted, the reason.
	obstacles map[*cluster.Pod]string
}

// Run begins or continues the drain of the nodes until the deadline, which is in real time.
// With eager set it returns as soon as one more node is empty, so that the next can begin.
func (d Drainer) Run(ctx context.Context, nodes []*cluster.Node, deadline time.Time, eager bool) (Progress, error) {
	if err := d.Kube.Edit(ctx, kube.BeginDrain(d.Now(), d.Manual), nodes...); err != nil {
		return Progress{}, err
	}
	sites := make([]*nodeDrain, len(nodes))
	for i, n := range nodes {
		sites[i] = &nodeDrain{node: n, stale: true}
	}
	// Scarce disruptions go to the node that began first, so that nodes finish one after another.
	slices.SortStableFunc(sites, func(a, b *nodeDrain) int { return a.node.Marks().Draining.Compare(b.node.Marks().Draining) })

	var (
		lastMove = time.Now()
		busy     = -1
	)
	for {
		moved, hopeful, err := d.pass(ctx, sites)
		if err != nil {
			return Progress{}, err
		}
		if moved {
			lastMove = time.Now()
		}
		left := len(slices.DeleteFunc(slices.Clone(sites), func(s *nodeDrain) bool { return len(s.pods) == 0 }))
		idle := !hopeful || time.Since(lastMove) > idleLimit
		if left == 0 || eager && left < busy || idle || time.Now().Add(tick).After(deadline) {
			progress, err := d.conclude(ctx, sites)
			progress.Active = !idle && left > 0
			return progress, err
		}
		busy = left
		select {
		case <-ctx.Done():
			return Progress{}, ctx.Err()
		case <-time.After(tick):
		}
	}
}

// pass looks at the nodes on which something may have changed, and evicts what may go.
// It is hopeful while some pod is stopping, or some budget is waiting for a pod to start.
func (d Drainer) pass(ctx context.Context, sites []*nodeDrain) (moved, hopeful bool, _ error) {
	if err := parallel.Each(ctx, sites, d.look); err != nil {
		return false, false, err
	}
	budgets, err := d.Kube.Budgets(ctx)
	if err != nil {
		return false, false, err
	}
	for _, workload := range d.ScaledUp {
		budgets.Expect(workload)
	}
	attempts, err := d.choose(sites, budgets)
	if err != nil {
		return false, false, err
	}
	if err := parallel.Each(ctx, attempts, d.evict); err != nil {
		return false, false, err
	}

	spent := map[*kube.Budget]bool{}
	for _, a := range attempts {
		if a.site.stale = true; a.obstacle != "" {
			a.site.obstacles[a.pod] = a.obstacle
			continue
		}
		a.site.moved, moved = true, true
		for _, b := range budgets.Of(a.pod) {
			spent[b] = true
		}
	}
	// A node that queues behind others for one budget is not stuck.
	for _, s := range sites {
		hopeful = hopeful || s.stale
		for p := range s.obstacles {
			for _, b := range budgets.Of(p) {
				s.moved, hopeful = s.moved || spent[b], hopeful || b.ShortOfPods()
			}
		}
	}
	return moved, hopeful, nil
}

func (d Drainer) look(ctx context.Context, s *nodeDrain) error {
	if !s.stale {
		return nil
	}
	pods, err := d.Kube.Pods(ctx, s.node.Name)
	if err != nil {
		return err
	}
	s.pods, s.stay, s.stale = nil, nil, false
	var cutoff time.Time
	for _, p := range pods {
		if leftBehind(p, s.node) {
			s.stay = append(s.stay, p)
			continue
		}
		s.pods, s.stale = append(s.pods, p), s.stale || p.Deleted != nil
		if p.IgnoresCordons() && p.Created.After(cutoff) {
			cutoff = p.Created.Time
		}
	}
	if cutoff.IsZero() || !s.node.Marks().Cutoff.IsZero() {
		return nil
	}
	return d.Kube.Edit(ctx, func(_ *corev1.Node, m *cluster.Marks) { m.Cutoff = cutoff }, s.node)
}

// conclude notes which nodes got anywhere, and sorts them into drained, waiting and stuck.
func (d Drainer) conclude(ctx context.Context, sites []*nodeDrain) (p Progress, _ error) {
	now := d.Now()
	attached, err := d.attachments(ctx, sites)
	if err != nil {
		return p, err
	}
	var stuck Stuck
	for _, s := range sites {
		if s.moved {
			if err := d.Kube.Edit(ctx, func(_ *corev1.Node, m *cluster.Marks) { m.Moved = now }, s.node); err != nil {
				return p, err
			}
		}
		marks := s.node.Marks()
		switch still := min(now.Sub(marks.Moved), now.Sub(d.Since)); {
		case len(s.pods) > 0 && still > d.Rules.Timeout() && d.Force:
			err = errors.Join(err, d.force(ctx, s))
			p.Waiting = append(p.Waiting, s.status())
		case len(s.pods) > 0 && still > d.Rules.Timeout():
			stuck = append(stuck, s.status())
		case len(s.pods) > 0:
			p.Waiting = append(p.Waiting, s.status())
		case attached[s.node.Name] != "" && still < detachLimit:
			p.Waiting = append(p.Waiting, fmt.Sprintf("node %s: volume %s is still attached", s.node.Name, attached[s.node.Name]))
		case marks.Excluded && now.Sub(marks.Draining) < deregistration:
			p.Waiting = append(p.Waiting, fmt.Sprintf("node %s: load balancers are letting go", s.node.Name))
		default:
			p.Drained = append(p.Drained, s.node)
		}
	}
	if len(stuck) > 0 {
		return p, fmt.Errorf("the drain got nowhere for %d minutes: %w", d.Rules.TimeoutMinutes, stuck)
	}
	return p, err
}

// status names the pod that most needs the user's attention.
func (s *nodeDrain) status() string {
	for _, p := range s.pods {
		if obstacle := s.obstacles[p]; obstacle != "" {
			return fmt.Sprintf("node %s: pod %s %s", s.node.Name, p, obstacle)
		}
	}
	return fmt.Sprintf("node %s: pod %s is still stopping", s.node.Name, s.pods[0])
}
