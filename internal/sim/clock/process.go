package clock

import (
	"iter"
	"time"
)

// Process is sequential code that can wait in virtual time.
type Process struct {
	clock  *Clock
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	ready  func() bool
	done   bool
}

// Go starts body as a process at the present virtual time.
func (c *Clock) Go(body func(*Process)) *Process {
	p := &Process{clock: c, ready: func() bool { return true }}
	p.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		p.yield = yield
		body(p)
		p.done = true
	})
	c.waiting = append(c.waiting, p)
	return p
}

// Done reports whether the process has returned.
func (p *Process) Done() bool { return p.done }

// Until waits for cond to hold.
func (p *Process) Until(cond func() bool) {
	if cond() {
		return
	}
	p.ready = cond
	p.clock.waiting = append(p.clock.waiting, p)
	p.yield(struct{}{})
}

// Within waits at most limit for cond, and reports whether it holds.
func (p *Process) Within(limit time.Duration, cond func() bool) bool {
	expired := false
	p.clock.After(limit, func() { expired = true })
	p.Until(func() bool { return expired || cond() })
	return cond()
}

// Sleep waits for d.
func (p *Process) Sleep(d time.Duration) { p.Within(d, func() bool { return false }) }

// StopTime waits for something real, with the lock free. No timer fires and no other process runs meanwhile.
func (p *Process) StopTime(block func()) {
	p.clock.mu.Unlock()
	defer p.clock.mu.Lock()
	block()
}

// Await waits for something real, such as the handler. The lock is free meanwhile, so that the
// handler's calls can be served. Virtual time stands still, unless the clock has a Speed.
func (p *Process) Await(block func()) {
	c := p.clock
	if c.Speed == nil {
		p.StopTime(block)
		return
	}
	done := false
	c.awaiting++
	go func() {
		block()
		c.Do(func() { done = true })
	}()
	p.Until(func() bool { return done })
	c.awaiting--
}
