package engine

import (
	"context"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/observe"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// cacheLifetime is how long the table keeps a cache after its last write.
const cacheLifetime = 24 * time.Hour

func (in *invocation) cacheKey() string {
	return "cache#" + in.id.ClusterName + "#" + string(in.id.Scope)
}

// loadCache restores what earlier invocations of this request have read. A failure costs only calls.
func (in *invocation) loadCache(ctx context.Context) {
	if !in.Cursor.Cached {
		return
	}
	in.observer.Cache.Load = func() (stored observe.Stored) {
		if _, err := store.Get(ctx, in.Table, in.cacheKey(), &stored); err != nil {
			in.Log.Warn("the cache was not read", "error", cloud.Explain(err))
			return observe.Stored{}
		}
		return stored
	}
}

// saveCache keeps what was read, if the request is to be called again.
func (in *invocation) saveCache(ctx context.Context, o Outcome) Outcome {
	if o.Again == nil {
		return o
	}
	cursor := &o.Again.Cursor
	if stored := in.observer.Cache.ToStore(); stored != nil {
		cursor.Cached = in.storeCache(ctx, stored)
	}
	if wentThrough := cursor.Retrying == 0; wentThrough && cursor.Cached {
		cursor.Attempt++
	}
	return o
}

func (in *invocation) storeCache(ctx context.Context, stored *observe.Stored) (ok bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseBudget/2)
	defer cancel()
	err := in.guard(func() error { return store.Put(ctx, in.Table, in.cacheKey(), cacheLifetime, stored) })
	if err != nil {
		in.Log.Warn("the cache was not stored", "error", cloud.Explain(err))
	}
	return err == nil
}
