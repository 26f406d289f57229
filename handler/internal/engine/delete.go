package engine

import (
	"context"
	"log/slog"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/runlog"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// Delete undoes temporary changes, and lets go of the cluster as it is. It fails only with the contract's NotFound.
func Delete(ctx context.Context, cfg Config, req Request) Outcome {
	ctx, in, end := begin(ctx, cfg, req, workBudget)
	defer end()

	var (
		found   bool
		running []string
		state   *store.State
	)
	err := in.leased(ctx, func(lease *store.Lease) (err error) {
		state = lease.State
		record := in.owned(state)
		if found = record != nil; !found {
			if len(state.Records) == 0 && in.StackID != "" { // Not a stranger's: it was lost.
				_, err = in.tidy(ctx, state, tidying{unrecorded: true})
			}
			return err
		}
		if running, err = in.halt(ctx, state, record, false); !in.retryable(err, stopPatience) && !in.keepWaiting(running) {
			in.leave(state, record)
		}
		return err
	})
	if err == nil && !found && in.StackID == "" && in.Cursor.Stopping == 0 {
		return Outcome{Failure: asFailure(in.notFound())}
	}
	if again := in.stopAgain(err, running); again != nil {
		return in.announce(ctx, *again)
	}
	if state == nil {
		state, _ = in.peek(ctx)
		if len(state.Records) == 0 || in.owned(state) != nil {
			_ = in.tidyUnleased(ctx, state) // The state has the reason.
		}
	}
	attrs := runlog.Flags(in.Now(), runlog.Flag{Name: "UndoUnfinished", Raised: len(state.Leftovers()) > 0})
	in.Log.LogAttrs(ctx, slog.LevelInfo, "deleted", append(attrs, slog.String("message", strings.TrimSpace(sentences(state.Leftovers())+stillRunning(err, running))))...)
	return Outcome{}
}
