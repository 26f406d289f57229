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
	err := ErrLeased
	for i := 0; i < attempts && errors.Is(err, ErrLeased); i++ {
		var value T
		w := write{key: key, next: rand.Text()}
		if w.read, err = Get(ctx, t, key, &value); err != nil || !change(&value) {
			return err
		}
		if lifetime > 0 {
			w.expires = t.Now().Add(lifetime)
		}
		err = put(ctx, t, w, &value)
	}
	return err
}
