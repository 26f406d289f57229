// Package clock is the simulator's virtual time and its only lock.
//
// Everything simulated runs under that lock, either as a [Process] or inside [Clock.Do], so the
// simulated services need no synchronization of their own. Time moves only when every process waits.
package clock

import (
	"errors"
	"slices"
	"sort"
	"sync"
	"time"
)

// Clock runs timers and processes in the order of virtual time.
type Clock struct {
	// Speed, if set, ties virtual time to real time, for a simulation with real parts that go on by
	// themselves. It says how many times faster than real time to run now; zero is without limit.
	// Awaiting tells it that some process is in [Process.Await].
	Speed func(awaiting bool) float64

	mu       sync.Mutex
	now      time.Time
	timers   []timer // soonest first; equal times keep the order they were set in
	waiting  []*Process
	awaiting int
	// stirred ends a pause early, because there may be something to do.
	stirred chan struct{}
}

type timer struct {
	at   time.Time
	fire func()
}

// New returns a clock that stands at start.
func New(start time.Time) *Clock { return &Clock{now: start, stirred: make(chan struct{}, 1)} }

// Now is the virtual time.
func (c *Clock) Now() time.Time { return c.now }

// Do runs fn under the lock. It is the way in for goroutines that are not processes.
func (c *Clock) Do(fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fn()
	select {
	case c.stirred <- struct{}{}:
	default:
	}
}

// After calls fire once d has passed.
func (c *Clock) After(d time.Duration, fire func()) {
	at := c.now.Add(d)
	i := sort.Search(len(c.timers), func(i int) bool { return c.timers[i].at.After(at) })
	c.timers = slices.Insert(c.timers, i, timer{at, fire})
}

// Run takes the lock and moves time until body returns. Only one Run may be active at a time.
func (c *Clock) Run(body func(*Process)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for main := c.Go(body); !main.done; {
		if i := slices.IndexFunc(c.waiting, func(p *Process) bool { return p.ready() }); i >= 0 {
			p := c.waiting[i]
			c.waiting = slices.Delete(c.waiting, i, i+1)
			p.resume()
			continue
		}
		if len(c.timers) == 0 && c.awaiting == 0 {
			return errors.New("the simulation waits for something that can never happen")
		}
		if c.pause() {
			continue
		}
		next := c.timers[0]
		c.timers, c.now = c.timers[1:], next.at
		next.fire()
	}
	return nil
}

// pause lets some real time pass, unless the next timer may fire at once.
func (c *Clock) pause() bool {
	const longest = 50 * time.Millisecond
	speed := 0.0
	if c.Speed != nil {
		speed = c.Speed(c.awaiting > 0)
	}
	gap := time.Hour
	if len(c.timers) > 0 {
		gap = c.timers[0].at.Sub(c.now)
	}
	if gap == 0 || speed == 0 && len(c.timers) > 0 {
		return false
	}
	began := time.Now()
	c.mu.Unlock()
	select {
	case <-c.stirred:
	case <-time.After(min(longest, time.Duration(float64(gap)/max(speed, 1))+time.Microsecond)):
	}
	c.mu.Lock()
	if c.now = c.now.Add(time.Duration(float64(time.Since(began)) * speed)); len(c.timers) > 0 && c.now.After(c.timers[0].at) {
		c.now = c.timers[0].at
	}
	return true
}
