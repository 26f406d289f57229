package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// LeaseTerm outlasts any invocation, so that one has stopped acting before the next starts.
const LeaseTerm = 75 * time.Second

// ErrLeased means that another invocation has the lease, or changed the item first.
var ErrLeased = errors.New("another invocation is working on the cluster: try again in a minute or two")

// Lease lets one invocation alone act on a cluster and change its state. Once it has expired and
// another invocation has taken it, its writes fail.
type Lease struct {
	*run.State
	table Table
	// write's next revision stays the same until a write is known to have taken effect.
	write write
}

// Lease takes the cluster's lease, or returns ErrLeased.
func (t Table) Lease(ctx context.Context, cluster string) (*Lease, error) {
	key := clusterPrefix + cluster
	state := run.NewState()
	revision, err := Get(ctx, t, key, state)
	if err != nil {
		return nil, err
	}
	l := &Lease{State: state, table: t, write: write{key: key, read: revision, next: rand.Text()}}
	now := t.Now()
	if now.Before(l.LeasedUntil) {
		return nil, ErrLeased
	}
	if !l.LeasedUntil.IsZero() {
		l.SeeLostInvocation(now)
	}
	l.LeasedUntil = now.Add(LeaseTerm)
	return l, l.Save(ctx)
}

// Save writes the state and keeps the lease.
func (l *Lease) Save(ctx context.Context) error {
	err := put(ctx, l.table, l.write, l.State)
	if err == nil {
		l.write.read = l.write.next
		l.write.next = rand.Text()
	}
	return err
}

// Release writes the state and gives up the lease. A state that nothing needs is deleted.
func (l *Lease) Release(ctx context.Context) error {
	if len(l.All()) == 0 && !l.HasChanges() && len(l.Outbox.Pending) == 0 {
		return l.table.delete(ctx, l.write)
	}
	l.LeasedUntil = time.Time{}
	return l.Save(ctx)
}
