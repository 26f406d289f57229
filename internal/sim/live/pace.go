package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
)

// Simulated time runs without limit while Kubernetes has nothing to do, and slowly while it has.
// So a rehearsal is quick, and no simulated timeout passes only because the machine is slow.
const (
	slowly = 10
	// quiet is how long the watches must be silent before their caches are taken for the truth.
	quiet = 20 * time.Millisecond
	// patience is how long one thing may be due. After that it is taken to be stuck, as a pod that fits nowhere is.
	// The scheduler can take 45 s to try a pod again.
	patience = 50 * time.Second
	// retryTime is how long the scheduler gets for a new pod that did not fit at first.
	retryTime = 5 * time.Second
)

type pace struct {
	// stirred is the real time of the last change, or of a request that will cause one.
	stirred atomic.Pointer[time.Time]
	// judged is the value of stirred for which dueSince was computed.
	judged *time.Time
	// dueSince has the real time since which each thing has been due.
	dueSince map[due]time.Time
}

func (p *pace) stir() { p.stirred.Store(new(time.Now())) }

func (p *pace) silence() time.Duration { return time.Since(*cmp.Or(p.stirred.Load(), &time.Time{})) }

// speed is the clock's.
func (c *Cluster) speed(awaiting bool) float64 {
	if awaiting {
		// The handler's drain waits in real time for the pods that it has moved.
		if c.running && c.pace.silence() > quiet && c.handlerDrains() {
			c.startAll()
		}
		return 1
	}
	if c.running && c.busy() {
		return slowly
	}
	return 0
}

func (c *Cluster) busy() bool {
	if c.pace.silence() < quiet {
		return true
	}
	for _, since := range c.dueSince() {
		if time.Since(since) < patience {
			return true
		}
	}
	return false
}

func (c *Cluster) dueSince() map[due]time.Time {
	p := &c.pace
	if stirred := p.stirred.Load(); stirred != p.judged {
		now := map[due]time.Time{}
		for _, d := range c.due() {
			now[d] = cmp.Or(p.dueSince[d], time.Now())
		}
		p.judged = stirred
		p.dueSince = now
	}
	return p.dueSince
}

func (c *Cluster) handlerDrains() bool {
	return slices.ContainsFunc(all(c.informers.Core().V1().Nodes().Lister().List), drainedByHandler)
}

// AwaitPods implements [world.Workloads]. No simulated time passes. A pod that fits nowhere stays Pending.
func (c *Cluster) AwaitPods(p *clock.Process) (err error) {
	if !c.running {
		if p.StopTime(func() { err = c.startControllers() }); err != nil {
			return err
		}
		c.running = true
	}
	for {
		p.StopTime(func() { time.Sleep(5 * quiet) })
		if err := cmp.Or(c.ctx.Err(), c.Failure()); err != nil {
			return err
		}
		if c.pace.silence() < quiet || c.startAll() {
			continue
		}
		waiting := slices.DeleteFunc(slices.Collect(maps.Keys(c.dueSince())), func(d due) bool { return d.what == roomForPod })
		switch {
		case len(waiting) == 0 && len(c.pace.dueSince) > 0 && c.pace.silence() < retryTime:
			// The scheduler may yet find room, as when a claim has just been bound.
		case len(waiting) == 0:
			for d := range c.pace.dueSince {
				c.pace.dueSince[d] = time.Now().Add(-patience)
			}
			return nil
		case c.pace.silence() > patience:
			first := slices.MinFunc(waiting, func(a, b due) int { return strings.Compare(a.object, b.object) })
			return fmt.Errorf("the workloads did not come to rest in the lab: it still waits for %s %s", first.what, first.object)
		}
	}
}
