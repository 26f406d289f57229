package gateway

import (
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// limiter applies [Limits] to calls. It is used under the clock's lock. The zero value limits nothing.
type limiter struct {
	buckets                  []Bucket
	latencies                []Latency
	refillBetweenInvocations bool
	levels                   map[bucketKey]*level
}

// bucketKey is an index of the buckets, and the action if the bucket is not shared.
type bucketKey struct {
	index  int
	action string
}

// moment is the time on both clocks. Virtual time stands still during an invocation, so a handler
// that sleeps there shows only in real time.
type moment struct{ virtual, real time.Time }

// level is how full a bucket was at its last refill.
type level struct {
	// credit holds the tokens as the time that they took to refill, so that no fraction is lost.
	credit   time.Duration
	refilled moment
	lastUser *journal.Invocation
}

// Limit replaces the account's limits. Every bucket starts full.
func (g *Gateway) Limit(limits Limits) {
	g.limiter = limiter{
		buckets:                  limits.allBuckets(),
		latencies:                limits.Latency,
		refillBetweenInvocations: limits.RefillBetweenInvocations,
		levels:                   map[bucketKey]*level{},
	}
}

func (l *limiter) latency(call *journal.Call) time.Duration {
	for _, latency := range l.latencies {
		if latency.Call.Match(call.Line()) {
			return latency.Takes
		}
	}
	return 0
}

// allow takes a token for the call, and reports whether there was one. A throttled call costs nothing.
func (l *limiter) allow(call *journal.Call, now moment) bool {
	index := slices.IndexFunc(l.buckets, func(b Bucket) bool { return b.Call.Match(call.Line()) })
	if index < 0 {
		return true
	}
	bucket := l.buckets[index]
	token := time.Duration(float64(time.Second) / bucket.PerSecond)
	full := token * time.Duration(bucket.Burst)

	key := bucketKey{index: index}
	if !bucket.Shared {
		key.action = call.Action
	}
	current := l.levels[key]
	if current == nil {
		current = &level{credit: full, refilled: now}
		l.levels[key] = current
	}
	l.refill(current, full, call.By, now)
	if current.credit < token {
		return false
	}
	current.credit -= token
	return true
}

// refill goes by the clock that has moved further, so a slow machine can only add tokens.
// A sum would count time twice in the lab, where virtual time follows real time.
func (l *limiter) refill(current *level, full time.Duration, user *journal.Invocation, now moment) {
	elapsed := now.virtual.Sub(current.refilled.virtual)
	sameInvocation := user != nil && user == current.lastUser
	switch {
	case !l.refillBetweenInvocations:
		elapsed = max(elapsed, now.real.Sub(current.refilled.real))
	case sameInvocation:
		return
	}
	current.credit += min(elapsed, full-current.credit)
	current.refilled = now
	current.lastUser = user
}
