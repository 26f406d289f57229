// Package fleet staggers the clusters that one change reaches: slots, a queue for them, and a halt.
package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

const (
	// term is how long a slot or a place in the queue lasts without being renewed.
	term = 10 * time.Minute
	// grace lets a redeploy of the whole fleet wait for the cluster that halted it to begin its own retry.
	grace = 10 * time.Minute
)

// State is a fleet's item in the table.
type State struct {
	Limit   int      `json:"limit"`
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

// Halted is the error of a cluster that does not get its turn.
type Halted struct {
	Fleet string
	Halt
}

func (h Halted) Error() string {
	return fmt.Sprintf("fleet %s is halted, and this cluster was not touched: deploy cluster %s successfully, or run `eks-upgrade resume --fleet %[1]s`. It failed with: %[3]s",
		h.Fleet, h.Cluster, h.Reason)
}

// Client acts on one fleet.
type Client struct {
	Table store.Table
	Name  string
}

func (c Client) key() string { return "fleet#" + c.Name }

// Read returns the fleet's state, which is empty if it has none.
func (c Client) Read(ctx context.Context) (s State, _ error) {
	_, err := store.Get(ctx, c.Table, c.key(), &s)
	return s, err
}

// Request is a cluster's wish for a slot.
type Request struct {
	Cluster string
	Limit   int
	// Since is when its run began.
	Since time.Time
	// Behind is true while its canary is not done.
	Behind bool
	// Busy reports whether EKS is still at work on another cluster.
	Busy func(ctx context.Context, cluster string) (bool, error)
}

// Acquire takes or renews a slot. Otherwise it keeps a place in the queue, and says what there is to wait for.
func (c Client) Acquire(ctx context.Context, r Request) (waiting string, _ error) {
	var refusal error
	err := store.Update(ctx, c.Table, c.key(), 0, func(s *State) bool {
		before := fmt.Sprint(*s)
		waiting, refusal = c.acquire(ctx, s, r)
		return fmt.Sprint(*s) != before
	})
	if err != nil {
		return "", err
	}
	return waiting, refusal
}

func (c Client) acquire(ctx context.Context, s *State, r Request) (waiting string, _ error) {
	now := c.Table.Now()
	renew := func(m *Member) {
		if m.Until.Sub(now) < term/2 {
			m.Until = now.Add(term)
		}
	}
	if i := slices.IndexFunc(s.Holders, is(r.Cluster)); i >= 0 && (s.Holders[i].Until.After(now) || s.Halt == nil || s.Halt.Cluster == r.Cluster) {
		renew(&s.Holders[i])
		return "", nil
	}

	s.Queue = slices.DeleteFunc(s.Queue, func(m Member) bool { return m.Until.Before(now) && m.Cluster != r.Cluster })
	if !slices.ContainsFunc(s.Queue, is(r.Cluster)) {
		s.Queue = append(s.Queue, Member{Cluster: r.Cluster})
	}
	at := slices.IndexFunc(s.Queue, is(r.Cluster))
	renew(&s.Queue[at])
	s.Queue[at].Behind = r.Behind
	ahead := len(slices.DeleteFunc(slices.Clone(s.Queue[:at]), func(m Member) bool { return m.Behind }))

	switch halt := s.Halt; {
	case halt == nil:
	case halt.Cluster == r.Cluster:
		ahead = 0 // The others are waiting for this one.
	case r.Since.After(halt.At) && (now.Sub(r.Since) < grace || s.active(halt.Cluster, now)):
		return fmt.Sprintf("cluster %s, whose failure halted fleet %s, to succeed", halt.Cluster, c.Name), nil
	default:
		s.Queue = slices.Delete(s.Queue, at, at+1)
		return "", Halted{c.Name, *halt}
	}
	if r.Behind {
		return "the canary of fleet " + c.Name, nil
	}
	if ahead < r.Limit {
		if err := s.reclaim(ctx, r, now); err != nil {
			return "", err
		}
	}
	if len(s.Holders)+ahead >= r.Limit {
		return fmt.Sprintf("a slot in fleet %s, with %d clusters ahead", c.Name, ahead), nil
	}
	s.Limit, s.Holders, s.Queue = r.Limit, append(s.Holders, Member{Cluster: r.Cluster, Until: now.Add(term)}), slices.Delete(s.Queue, at, at+1)
	return "", nil
}

// reclaim frees the slots that nobody renews, once their clusters are at rest.
func (s *State) reclaim(ctx context.Context, r Request, now time.Time) (err error) {
	s.Holders = slices.DeleteFunc(s.Holders, func(m Member) bool {
		busy := m.Until.After(now) || err != nil
		if !busy {
			busy, err = r.Busy(ctx, m.Cluster)
		}
		return !busy && err == nil
	})
	return err
}

func (s *State) active(cluster string, now time.Time) bool {
	return slices.ContainsFunc(slices.Concat(s.Holders, s.Queue), func(m Member) bool { return m.Cluster == cluster && m.Until.After(now) })
}

func is(cluster string) func(Member) bool { return func(m Member) bool { return m.Cluster == cluster } }

// Succeed frees the cluster's slot, and lifts a halt that it caused.
func (c Client) Succeed(ctx context.Context, cluster string) error {
	return store.Update(ctx, c.Table, c.key(), 0, func(s *State) bool {
		involved := slices.ContainsFunc(slices.Concat(s.Holders, s.Queue), is(cluster))
		s.Holders, s.Queue = slices.DeleteFunc(s.Holders, is(cluster)), slices.DeleteFunc(s.Queue, is(cluster))
		if s.Halt != nil && s.Halt.Cluster == cluster {
			s.Halt, involved = nil, true
		}
		return involved
	})
}

// Abandon takes the cluster out of the queue, and lets its slot go as soon as EKS is done with it.
// A reason halts the fleet.
func (c Client) Abandon(ctx context.Context, cluster, reason string) error {
	return store.Update(ctx, c.Table, c.key(), 0, func(s *State) bool {
		now := c.Table.Now()
		s.Queue = slices.DeleteFunc(s.Queue, is(cluster))
		if i := slices.IndexFunc(s.Holders, is(cluster)); i >= 0 {
			s.Holders[i].Until = now.Add(-time.Second)
		}
		if reason != "" && (s.Halt == nil || s.Halt.Cluster == cluster) {
			s.Halt = &Halt{cluster, now, reason}
		}
		return true
	})
}

// Resume lifts the halt, and returns it. It returns nil if there was none.
func (c Client) Resume(ctx context.Context) (lifted *Halt, _ error) {
	err := store.Update(ctx, c.Table, c.key(), 0, func(s *State) bool {
		lifted, s.Halt = s.Halt, nil
		return lifted != nil
	})
	return lifted, err
}
