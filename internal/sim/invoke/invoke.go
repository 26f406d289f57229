// Package invoke runs a handler for the simulation. It gives each invocation credentials of its
// own, journals it, and kills, repeats or doubles it where a scenario says so.
package invoke

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lambda"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
)

// sessionLifetime is short, so that a handler which keeps credentials is soon found out.
const sessionLifetime = 15 * time.Minute

// CrashKind is what happens to an invocation at one of its calls.
type CrashKind string

// The kinds of crash.
const (
	KillBefore CrashKind = "kill-before"
	KillAfter  CrashKind = "kill-after"
	// Repeat loses the invocation's reply and sends its event again.
	Repeat CrashKind = "repeat"
	// Twice holds the call while a second invocation of the same event runs, whose reply counts.
	Twice CrashKind = "twice"
)

// CrashKinds lists every kind.
func CrashKinds() []CrashKind { return []CrashKind{KillBefore, KillAfter, Repeat, Twice} }

// Crash strikes the invocations that make a matching call.
type Crash struct {
	pattern.Rule
	Kind CrashKind
}

// Runner invokes handlers.
type Runner struct {
	Clock   *clock.Clock
	Journal *journal.Journal
	Gateway *gateway.Gateway
	// Snapshot is the truth about a cluster, or nil if there is none of that name.
	Snapshot func(cluster string) *journal.Cluster
	// Print takes what a function wrote to stdout.
	Print   func([]byte)
	Crashes []*Crash
	// Rewrite, if set, may change an event, or the world, just before an invocation.
	Rewrite func(event []byte) []byte
	// Instead, if set, chooses what runs in place of a function: another build, or a recording.
	Instead func(*lambda.Function) Invoker
	// Running counts the invocations under way.
	Running int
}

// Invoker runs an event, as [lambda.Function] does.
type Invoker interface {
	Invoke(ctx context.Context, event func(own iam.Credentials) []byte) (lambda.Result, error)
}

func (r *Runner) invoker(f *lambda.Function) Invoker {
	var chosen Invoker = f
	r.Clock.Do(func() {
		if r.Instead != nil {
			chosen = r.Instead(f)
		}
	})
	return chosen
}

// Job is an event for a function.
type Job struct {
	Function *lambda.Function
	Role     *iam.Role
	// About is copied into the journal for each invocation of the event.
	About   journal.Invocation
	Event   func(iam.Credentials) []byte
	Context iam.Context
	// Started, if set, is told of each invocation.
	Started func(*journal.Invocation)
	// Decode, if set, reads a response as a reply to CloudFormation.
	Decode func([]byte) (*journal.Reply, error)
}

// Run invokes the function and waits. The invocation has no Reply if it was killed or crashed.
func (r *Runner) Run(p *clock.Process, job Job) (last *journal.Invocation) {
	r.Running++
	defer func() { r.Running-- }()
	p.Await(func() { last = r.run(job) })
	return last
}

// run is called without the clock's lock.
func (r *Runner) run(job Job) *journal.Invocation {
	ctx, kill := context.WithCancel(context.Background())
	defer kill()
	var (
		inv    = new(job.About)
		twin   *journal.Invocation
		repeat bool
	)
	caller := &gateway.Caller{Invocation: inv}
	caller.Before = func(call *journal.Call) bool {
		switch r.crash(ctx, kill, call, KillBefore, Repeat, Twice) {
		case Repeat:
			r.Clock.Do(func() { repeat = true })
		case Twice:
			other := r.run(job)
			r.Clock.Do(func() { twin = other })
		}
		return ctx.Err() == nil
	}
	caller.After = func(call *journal.Call) bool {
		r.crash(ctx, kill, call, KillAfter)
		return ctx.Err() == nil
	}
	var began time.Time
	result, err := r.invoker(job.Function).Invoke(ctx, func(own iam.Credentials) (event []byte) {
		r.Clock.Do(func() {
			r.admit(job, caller, own)
			if event = job.Event(caller.Session.Credentials); r.Rewrite != nil {
				event = r.Rewrite(event)
			}
		})
		began = time.Now()
		return event
	})
	r.Clock.Do(func() {
		inv.Took, inv.After, inv.Response = time.Since(began), r.Snapshot(inv.Declared.Text("ClusterName")), result.Response
		r.Print(result.Output)
		if job.Decode == nil && errors.Is(err, lambda.ErrFailed) {
			return // It asks for its event again.
		}
		if err == nil && job.Decode != nil {
			inv.Reply, err = job.Decode(result.Response)
		}
		if inv.Killed = errors.Is(err, lambda.ErrKilled); !inv.Killed && err != nil {
			inv.Crash = err
		}
	})
	switch {
	case repeat:
		return r.run(job)
	case twin != nil:
		return twin
	}
	return inv
}

func (r *Runner) admit(job Job, caller *gateway.Caller, own iam.Credentials) {
	inv, session := caller.Invocation, job.Role.Assume(r.Clock.Now().Add(sessionLifetime))
	if session.Context = job.Context; own.AccessKeyID != "" {
		session.Credentials = own
	}
	caller.Session = session
	r.Gateway.Admit(caller)
	inv.Secrets = append([]string{session.SecretAccessKey, session.SessionToken}, inv.Secrets...)
	inv.Started = r.Clock.Now()
	inv.Before = r.Snapshot(inv.Declared.Text("ClusterName"))
	if job.Started != nil {
		job.Started(inv)
	}
	r.Journal.Add(inv)
}

// crash finds the crash that strikes a call, and carries out a kill. An invocation dies once:
// calls that it still has on their way use up no crash that is meant for the next.
func (r *Runner) crash(ctx context.Context, kill context.CancelFunc, call *journal.Call, kinds ...CrashKind) (struck CrashKind) {
	r.Clock.Do(func() {
		for _, c := range r.Crashes {
			if struck == "" && ctx.Err() == nil && slices.Contains(kinds, c.Kind) && c.Strikes(call.Line()) {
				struck = c.Kind
			}
		}
		if struck == KillBefore || struck == KillAfter {
			kill()
		}
	})
	return struck
}
