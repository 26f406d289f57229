package fleet

import (
	"context"
	"slices"
	"time"
)

const (
	// term is how long a slot or a place in the queue lasts without being renewed.
	term = 10 * time.Minute
	// grace lets a redeploy of the whole fleet wait for the cluster that halted it to begin its own retry.
	grace = 10 * time.Minute
)

// State is a fleet's item in the table.
type State struct {
	Limit int `json:"limit"`
	// Holders has the clusters with a slot.
	Holders []Member `json:"holders,omitempty"`
	// Queue is in order of arrival.
	Queue []Member `json:"queue,omitempty"`
	Halt  *Halt    `json:"halt,omitempty"`
}

// Member is a cluster with a slot, or in the queue.
type Member struct {
	Cluster string    `json:"cluster"`
	Until   time.Time `json:"until"`
	// Behind means that it waits for its canary, and others may pass it.
	Behind bool `json:"behind,omitempty"`
}

// Halt is the failure that stops a fleet.
type Halt struct {
	Cluster string    `json:"cluster"`
	At      time.Time `json:"at"`
	Reason  string    `json:"reason"`
}

// renew waits until half of the term has passed, so that most polls write nothing.
func (m *Member) renew(now time.Time) {
	if m.Until.Sub(now) < term/2 {
		m.Until = now.Add(term)
	}
}

// mayKeep reports whether a cluster goes on with the slot that it has. An expired slot may be left from
// an earlier run, so it passes neither another cluster's halt nor the canary. The cluster that halted
// the fleet always goes on, since the canary waits for it too.
func (s *State) mayKeep(slot Member, r Request, now time.Time) bool {
	if slot.Until.After(now) || s.haltedBy(r.Cluster) {
		return true
	}
	return s.Halt == nil && !r.Behind
}

// enqueue takes or renews a place in the queue, and counts the clusters that go first.
func (s *State) enqueue(r Request, now time.Time) (ahead int) {
	if find(s.Queue, r.Cluster) == nil {
		s.Queue = append(s.Queue, Member{Cluster: r.Cluster})
	}
	place := find(s.Queue, r.Cluster)
	place.renew(now)
	place.Behind = r.Behind
	s.Queue = slices.DeleteFunc(s.Queue, func(m Member) bool { return m.Until.Before(now) })

	for _, m := range s.Queue {
		if m.Cluster == r.Cluster {
			break
		}
		if !m.Behind {
			ahead++
		}
	}
	return ahead
}

func (s *State) leaveQueue(cluster string) { s.Queue = slices.DeleteFunc(s.Queue, is(cluster)) }

// reclaim frees the expired slots of clusters that EKS is no longer updating.
func (s *State) reclaim(ctx context.Context, r Request, now time.Time) error {
	for _, slot := range slices.Clone(s.Holders) {
		if slot.Until.After(now) {
			continue
		}
		busy, err := r.Busy(ctx, slot.Cluster)
		if err != nil {
			return err
		}
		if !busy {
			s.Holders = slices.DeleteFunc(s.Holders, is(slot.Cluster))
		}
	}
	return nil
}

func (s *State) haltedBy(cluster string) bool { return s.Halt != nil && s.Halt.Cluster == cluster }

// expectsRetry reports whether a run began after the halt, and the cluster that failed is trying
// again or may soon do so.
func (s *State) expectsRetry(r Request, now time.Time) bool {
	if !r.Since.After(s.Halt.At) {
		return false
	}
	retrying := slices.ContainsFunc(s.members(), func(m Member) bool { return m.Cluster == s.Halt.Cluster && m.Until.After(now) })
	return retrying || now.Sub(r.Since) < grace
}

func (s *State) members() []Member { return slices.Concat(s.Holders, s.Queue) }

// find returns the cluster's entry in a list, or nil.
func find(members []Member, cluster string) *Member {
	if i := slices.IndexFunc(members, is(cluster)); i >= 0 {
		return &members[i]
	}
	return nil
}

func is(cluster string) func(Member) bool { return func(m Member) bool { return m.Cluster == cluster } }
