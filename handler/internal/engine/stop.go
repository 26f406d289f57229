package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// stopWait bounds the wait for EKS updates that cannot be called back. Waiting spares the
// stack's other resources a 409, but a large group can roll for hours.
const stopWait = 30 * time.Minute

// stop is row 1: end the run, undo its temporary changes, wait a while for its updates,
// and succeed whatever goes wrong.
func (in *invocation) stop(ctx context.Context) Outcome {
	var (
		report    *Report
		reportErr error
		running   []string
		leased    bool
	)
	err := in.leased(ctx, func(lease *store.Lease) (err error) {
		record := in.owned(lease.State)
		unrecorded := record == nil || lease.CreatedAt.IsZero()
		// An invocation with a run is a straggler from before the stack turned back.
		if leased = true; !in.Create && in.Manual == nil && in.Cursor.Run == "" && !in.overlapped(lease.State) {
			_, recorded := cmp.Or(record, &store.Record{}).Resources[in.LogicalID]
			record = in.enter(lease.State)
			if recorded {
				in.rememberRollback(lease.State, record)
			} else {
				in.remember(record)
			}
		}
		if running, err = in.halt(ctx, lease.State, record, unrecorded); in.retryable(err, stopPatience) || in.keepWaiting(running) {
			return err
		}
		r, why := in.bestReport(ctx, in.Desired, lease.State, record)
		report, reportErr = &r, why
		return err
	})
	if again := in.stopAgain(err, running); again != nil {
		return *again
	}
	if report == nil {
		state, _ := in.peek(ctx)
		if !leased {
			if again := in.stopAgain(in.tidyUnleased(ctx, state), nil); again != nil {
				return *again
			}
		}
		r, err := in.bestReport(ctx, in.Desired, state, in.owned(state))
		report, reportErr = &r, err
	}
	if again := in.stopAgain(reportErr, nil); again != nil {
		return *again
	}

	report.Message += stillRunning(err, running)
	if in.Cursor.Blind != "" {
		report.Status = Unknown
		report.Message = "Nothing was started, because an update cannot be told from a rollback: " + in.Cursor.Blind + ". " + report.Message
	}
	return Outcome{Report: *report}
}

// tidyUnleased is the last resort with the table down. No run can be at work without it either.
func (in *invocation) tidyUnleased(ctx context.Context, state *store.State) error {
	how := tidying{unrecorded: true}
	if record := in.owned(state); record != nil {
		how.superseded = record.Run
	}
	return in.guard(func() error {
		_, err := in.tidy(ctx, state, how)
		return err
	})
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
			_, err := in.tidy(ctx, lease.State, tidying{})
			return errors.Join(err, in.leaveFleet(ctx, run, f.Message))
		}
		return nil
	})
	if fails {
		return Outcome{Failure: f}
	}
	in.Cursor = Cursor{Blind: oneLine(cloud.Explain(cause)), Trouble: in.Cursor.Trouble}
	return in.stop(ctx)
}

// halt ends the record's run if it is this resource's, undoes temporary changes, and lists the
// updates that still run. What it cannot undo, it notes in the state.
func (in *invocation) halt(ctx context.Context, state *store.State, record *store.Record, unrecorded bool) (running []string, _ error) {
	var fleetErr, err error
	if record != nil && record.Run != nil {
		run := record.Run
		late := in.Cursor.Run != "" && in.Cursor.Run != run.ID
		if !late && (in.StackID == "" || run.LogicalID == in.LogicalID) {
			if run.Open() || run.Status == store.Failed {
				in.Log.Info("run stopped", "run", run.ID)
				run.Status = store.Stopped
			}
			if run.Status == store.Stopped {
				fleetErr = in.leaveFleet(ctx, run, "its run was stopped half-way")
			}
			in.Cursor.Run = run.ID
			running, err = in.runningUpdates(ctx, state, record)
		}
	}
	if record != nil {
		if _, tidyErr := in.tidy(ctx, state, tidying{unrecorded: unrecorded}); in.retryable(tidyErr, stopPatience) {
			return running, tidyErr
		}
	}
	if in.retryable(fleetErr, stopPatience) {
		return running, fleetErr // Otherwise the slot expires by itself.
	}
	return running, err
}

func (in *invocation) runningUpdates(ctx context.Context, state *store.State, record *store.Record) (running []string, _ error) {
	for _, op := range record.Run.Operations {
		if op.Called.IsZero() || !op.Ended.IsZero() {
			continue
		}
		u, err := updateOf(ctx, in.updates, op)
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
			op.Ended = in.Now()
		}
	}
	return running, nil
}

// updateOf reads an operation's update. If the answer to its call was lost, that is whichever one runs.
func updateOf(ctx context.Context, updates update.Client, op *store.Operation) (update.Update, error) {
	if op.UpdateID != "" {
		return updates.Describe(ctx, subject(op), op.UpdateID)
	}
	history, err := updates.History(ctx, subject(op))
	if i := slices.IndexFunc(history, func(u update.Update) bool { return u.Running && u.ChangesVersion() }); i >= 0 {
		return history[i], nil
	}
	return update.Update{}, err
}

func (in *invocation) keepWaiting(running []string) bool {
	return len(running) > 0 && seconds(in.Cursor.Stopping) < stopWait && !in.overdue()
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

func stillRunning(err error, running []string) string {
	switch {
	case err != nil:
		return " An update that this resource started may still be running: " + cloud.Explain(err) + "."
	case len(running) > 0:
		return " EKS is still at work, waiting for " + strings.Join(running, "; ") + "."
	default:
		return ""
	}
}

// Concede is the answer to a Create or an Update whose work keeps killing its front end. It looks
// only at which way the stack is going, so that a rollback succeeds even then.
func Concede(ctx context.Context, cfg Config, req Request, cause error) Outcome {
	ctx, in, end := begin(ctx, cfg, req, releaseBudget)
	defer end()
	forward := in.mustFailBlind(nil)
	_ = in.guard(func() error {
		state, err := in.stacks.State(ctx, in.StackID)
		if err == nil {
			forward = state.Forward
		}
		return err
	})
	const advice = "; temporary changes may be left, for the next deploy or `eks-upgrade cleanup` to undo"
	o := Outcome{Report: Report{CurrentVersion: in.Desired.Version(), Status: Unknown, Untidy: true}}
	o.Report.Message = "The cluster was not read, and CurrentVersion only repeats Version: " + cause.Error() + advice + "."
	if forward {
		o.Failure = &Failure{InternalFailure, cause.Error() + advice}
	}
	return in.announce(ctx, o)
}
