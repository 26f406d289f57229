package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
)

// leaseTerm outlasts any invocation, so that a holder has stopped acting before another starts.
const leaseTerm = 75 * time.Second

// ErrLeased means that another invocation is at work on the cluster.
var ErrLeased = errors.New("another invocation is at work on the cluster")

// Lease is the sole right to act on a cluster and change its state. Every write names the
// revision that it replaces, so a holder that overstays cannot overwrite its successor.
type Lease struct {
	*State
	table    Table
	cluster  string
	revision string
	// next stays the same until a write is known to have landed. A write whose answer was
	// lost, and any write after it, then finds a revision that it recognises as its own.
	next string
}

// Lease takes the cluster's lease, or returns ErrLeased.
func (t Table) Lease(ctx context.Context, cluster string) (*Lease, error) {
	state, revision, err := t.read(ctx, cluster)
	if err != nil {
		return nil, err
	}
	now := t.Now()
	if now.Before(state.LeasedUntil) {
		return nil, ErrLeased
	}
	state.LeasedUntil = now.Add(leaseTerm)
	lease := &Lease{State: state, table: t, cluster: cluster, revision: revision, next: rand.Text()}
	if err := lease.Save(ctx); err != nil {
		return nil, err
	}
	return lease, nil
}

// Save writes the state and keeps the lease.
func (l *Lease) Save(ctx context.Context) error {
	stored, err := encode(l.cluster, l.next, l.State)
	if err != nil {
		return err
	}
	condition, values := l.unchanged()
	_, err = l.table.API.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: &l.table.Name, Item: stored, ConditionExpression: &condition, ExpressionAttributeValues: values,
	})
	if err == nil {
		l.revision, l.next = l.next, rand.Text()
	}
	return l.explain(err)
}

// Release writes the state and gives up the lease. A state without records is deleted.
func (l *Lease) Release(ctx context.Context) error {
	if len(l.Records) > 0 {
		l.LeasedUntil = time.Time{}
		return l.Save(ctx)
	}
	condition, values := l.unchanged()
	_, err := l.table.API.DeleteItem(ctx, &dynamodb.DeleteItemInput{
		TableName: &l.table.Name, Key: key(l.cluster), ConditionExpression: &condition, ExpressionAttributeValues: values,
	})
	return l.explain(err)
}

func (l *Lease) unchanged() (string, item) {
	return "attribute_not_exists(pk) OR revision = :read OR revision = :written",
		item{":read": text(l.revision), ":written": text(l.next)}
}

func (l *Lease) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case cloud.HasCode(err, "ConditionalCheckFailedException"):
		return ErrLeased
	default:
		return fmt.Errorf("writing to table %s: %w", l.table.Name, err)
	}
}
