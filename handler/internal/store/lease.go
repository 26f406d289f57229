package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// LeaseTerm outlasts any invocation, so that a holder has stopped acting before another starts.
const LeaseTerm = 75 * time.Second

// ErrLeased means that another invocation is at work on the same thing.
var ErrLeased = errors.New("another invocation is working on the cluster: try again in a minute or two")

// Lease is the sole right to act on a cluster and change its state. A holder that overstays
// cannot overwrite its successor.
type Lease struct {
	*run.State
	table Table
	// write's next revision stays the same until a write is known to have landed.
	write write
}

// Lease takes the cluster's lease, or returns ErrLeased.
func (t Table) Lease(ctx context.Context, cluster string) (_ *Lease, err error) {
	l := &Lease{State: run.NewState(), table: t, write: write{key: clusterPrefix + cluster, next: rand.Text()}}
	if l.write.read, err = Get(ctx, t, l.write.key, l.State); err != nil {
		return nil, err
	}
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
		l.write.read, l.write.next = l.write.next, rand.Text()
	}
	return err
}

// Release writes the state and gives up the lease. A state that nothing needs is deleted.
func (l *Lease) Release(ctx context.Context) error {
	if len(l.All()) == 0 && l.Marked == nil {
		return l.table.delete(ctx, l.write)
	}
	l.LeasedUntil = time.Time{}
	return l.Save(ctx)
}
