package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/update"
)

// stopWait bounds the wait for EKS updates that cannot be called back. Waiting spares the
// stack's other resources a 409, but a large group can roll for hours.
const stopWait = 30 * time.Minute

// stop is row 1: end the run, wait a while for its updates, and succeed whatever goes wrong.
func (in *invocation) stop(ctx context.Context) Outcome {
	var (
		report    *Report
		reportErr error
		running   []string
	)
	err := in.leased(ctx, func(lease *store.Lease) (err error) {
		record := in.owned(lease.State)
		// An invocation with a run is a straggler from before the stack turned back.
		if !in.Create && in.Cursor.Run == "" && !in.overlapped(lease.State) {
			record = in.enter(lease.State)
			in.remember(record)
		}
		if running, err = in.halt(ctx, lease.State, record); err != nil || in.keepWaiting(running) {
			return err
		}
		r, err := in.bestReport(ctx, in.Desired, lease.State, record)
		report, reportErr = &r, err
		return nil
	})
	if again := in.stopAgain(err, running); again != nil {
		return *again
	}
	if report == nil {
		state, _ := in.peek(ctx)
		r, err := in.bestReport(ctx, in.Desired, state, in.owned(state))
		report, reportErr = &r, err
	}
	if again := in.stopAgain(reportErr, nil); again != nil {
		return *again
	}

	report.Message += leftovers(err, running)
	if in.Cursor.Blind != "" {
		report.Status = Unknown
		report.Message = "Nothing was started, because an update cannot be told from a rollback: " + in.Cursor.Blind + ". " + report.Message
	}
	return Outcome{Report: *report}
}

// overlapped reports whether another owner has a record in the way of this request's.
func (in *invocation) overlapped(state *store.State) bool {
	for scope, record := range state.Records {
		if scope.Overlaps(in.id.Scope) && record.StackID != in.StackID {
			return true
		}
	}
	return false
}

// blind is row 2: the stack's state cannot be read, so nothing starts.
func (in *invocation) blind(ctx context.Context, cause error) Outcome {
	state, _ := in.peek(ctx)
	fails := in.mustFailBlind(in.owned(state))
	f := asFailure(fmt.Errorf("nothing starts while an update cannot be told from a rollback: %w", cause))

	// Both answers stand without the table, which only helps later requests.
	_ = in.leased(ctx, func(lease *store.Lease) error {
		record := in.owned(lease.State)
		if record == nil {
			return nil
		}
		if change := in.change(); record.LastRequest != (store.Change{From: change.To, To: change.From}) {
			record.LastRequest = change
		}
		if run := record.Run; run != nil && run.ID == in.Cursor.Run && run.Status == store.Running {
			run.Status, run.Code, run.Reason = store.Failed, string(f.Code), f.Message
		}
		return nil
	})
	if fails {
		return Outcome{Failure: f}
	}
	in.Cursor = Cursor{Blind: oneLine(cloud.Explain(cause))}
	return in.stop(ctx)
}

// Delete lets go of the cluster as it is. It fails only with the contract's NotFound.
func Delete(ctx context.Context, cfg Config, req Request) Outcome {
	ctx, cancel := context.WithTimeout(ctx, workBudget)
	defer cancel()
	in := newInvocation(cfg, req)

	var (
		found   bool
		running []string
		haltErr error
	)
	err := in.leased(ctx, func(lease *store.Lease) error {
		record := in.owned(lease.State)
		if found = record != nil; !found {
			return nil
		}
		running, haltErr = in.halt(ctx, lease.State, record)
		if !in.retryable(haltErr, stopPatience) && !in.keepWaiting(running) {
			in.leave(lease.State, record)
		}
		return nil
	})
	if err == nil && !found && in.StackID == "" && in.Cursor.Stopping == 0 {
		return Outcome{Failure: asFailure(in.notFound())}
	}
	if err == nil {
		err = haltErr
	}
	if again := in.stopAgain(err, running); again != nil {
		return in.announce(ctx, *again)
	}
	in.log.Info("deleted", "message", strings.TrimSpace(leftovers(err, running)))
	return Outcome{}
}

// halt ends the record's run if it is this resource's, and lists its updates that still run.
func (in *invocation) halt(ctx context.Context, state *store.State, record *store.Record) (running []string, _ error) {
	if record == nil || record.Run == nil {
		return nil, nil
	}
	run := record.Run
	late := in.Cursor.Run != "" && in.Cursor.Run != run.ID
	if late || in.StackID != "" && run.LogicalID != in.LogicalID {
		return nil, nil
	}
	if run.Status == store.Running || run.Status == store.Failed {
		in.log.Info("run stopped", "run", run.ID)
		run.Status = store.Stopped
	}
	in.Cursor.Run = run.ID

	for _, op := range run.Operations {
		if op.Called.IsZero() || !op.Ended.IsZero() {
			continue
		}
		u, err := in.updateOf(ctx, op)
		switch {
		case err != nil && !cloud.Missing(err):
			return nil, err
		case u.Running:
			op.UpdateID = u.ID
			running = append(running, op.String()+" to reach "+op.To)
		case u.ID != "" && u.Failure == "":
			op.UpdateID = u.ID
			in.ended(op, state, record)
		default:
			op.Ended = in.now()
		}
	}
	return running, nil
}

// updateOf reads an operation's update. If the answer to its call was lost, that is whichever one runs.
func (in *invocation) updateOf(ctx context.Context, op *store.Operation) (update.Update, error) {
	if op.UpdateID != "" {
		return in.updates.Describe(ctx, subject(op), op.UpdateID)
	}
	history, err := in.updates.History(ctx, subject(op))
	if i := slices.IndexFunc(history, func(u update.Update) bool { return u.Running && u.ChangesVersion() }); i >= 0 {
		return history[i], nil
	}
	return update.Update{}, err
}

func (in *invocation) keepWaiting(running []string) bool {
	return len(running) > 0 && seconds(in.Cursor.Stopping) < stopWait
}

// stopAgain asks for another invocation if a retry or a wait is still worth it.
func (in *invocation) stopAgain(err error, running []string) *Outcome {
	var o Outcome
	switch {
	case in.retryable(err, stopPatience):
		o = in.retry(err)
	case err == nil && in.keepWaiting(running):
		in.Cursor.Trouble = 0
		o = in.again(30*time.Second, strings.Join(running, "; "))
	default:
		return nil
	}
	o.Again.Cursor.Stopping += int(o.Again.Delay.Seconds())
	return &o
}

func leftovers(err error, running []string) string {
	switch {
	case err != nil:
		return " An update that this resource started may still be running: " + cloud.Explain(err) + "."
	case len(running) > 0:
		return " EKS is still at work, waiting for " + strings.Join(running, "; ") + "."
	default:
		return ""
	}
}
