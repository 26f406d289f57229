package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// Update changes an item that many write. Change is called again after each lost race, and returns
// whether there is anything to write. An item with a lifetime is deleted that long after its last write.
func Update[T any](ctx context.Context, t Table, key string, lifetime time.Duration, change func(*T) bool) error {
	const attempts = 5
	for range attempts {
		var value T
		revision, err := Get(ctx, t, key, &value)
		if err != nil {
			return err
		}
		changed := change(&value)
		if !changed {
			return nil
		}
		w := write{key: key, read: revision, next: rand.Text()}
		if lifetime > 0 {
			w.expires = t.Now().Add(lifetime)
		}
		err = put(ctx, t, w, &value)
		if !errors.Is(err, ErrLeased) {
			return err
		}
	}
	return ErrLeased
}
