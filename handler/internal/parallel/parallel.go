// Package parallel runs calls concurrently, without letting a panic end the process.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// width keeps one invocation well under the request rates at which AWS throttles.
const width = 8

// Map calls f for every item and returns the results in order, or the first error.
func Map[T, R any](ctx context.Context, items []T, f func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(width)
	for i, item := range items {
		group.Go(func() error {
			return Guard(func() (err error) {
				results[i], err = f(ctx, item)
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}

// Each is Map for a function without a result.
func Each[T any](ctx context.Context, items []T, f func(context.Context, T) error) error {
	_, err := Map(ctx, items, func(ctx context.Context, item T) (struct{}, error) { return struct{}{}, f(ctx, item) })
	return err
}

// Panic is a panic that Guard caught.
type Panic struct {
	Value string
	Stack string
}

func (p *Panic) Error() string { return "internal error (please report it): " + p.Value }

// Guard calls f and returns its panic, if any, as a *Panic.
func Guard(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Panic{Value: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
	}()
	return f()
}
