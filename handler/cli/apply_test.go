package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
)

func TestApplyInvokesTheEngineUntilItEnds(t *testing.T) {
	again := func(run string) engine.Outcome {
		return engine.Outcome{Again: &engine.Again{Waiting: "nodes", Cursor: engine.Cursor{Run: run}}}
	}
	failed := func(code failure.Code) engine.Outcome { return engine.Outcome{Failure: &failure.Error{Code: code}} }
	done := engine.Outcome{}

	for name, c := range map[string]struct {
		outcomes []engine.Outcome
		// interruptIn is the invocation during which Ctrl-C is pressed, counted from one.
		interruptIn int
		// calls has each invocation, with the run in its cursor.
		calls, event string
		code         int
	}{
		"success":    {outcomes: []engine.Outcome{again("1"), done}, calls: "apply() apply(1)", event: eventDone},
		"a finding":  {outcomes: []engine.Outcome{failed(failure.InvalidRequest)}, calls: "apply()", code: exitBlocked},
		"a conflict": {outcomes: []engine.Outcome{failed(failure.ResourceConflict)}, calls: "apply()", code: exitConflict},
		"a failure":  {outcomes: []engine.Outcome{again("1"), failed(failure.NotStabilized)}, calls: "apply() apply(1)", code: exitFailed},
		"Ctrl-C": {
			outcomes: []engine.Outcome{again("1"), again("1"), done}, interruptIn: 1,
			calls: "apply() stop(1) stop(1)", event: eventStopped, code: exitInterrupted,
		},
		"Ctrl-C in the last invocation": {
			outcomes: []engine.Outcome{done}, interruptIn: 1,
			calls: "apply()", event: eventDone,
		},
		"Ctrl-C while another person's apply has the lease": {
			outcomes: []engine.Outcome{again(""), done}, interruptIn: 1,
			calls: "apply()", code: exitInterrupted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			var calls []string
			fake := func(action string) func(context.Context, engine.Config, engine.Request) engine.Outcome {
				return func(ctx context.Context, _ engine.Config, req engine.Request) engine.Outcome {
					calls = append(calls, action+"("+req.Cursor.Run+")")
					if len(calls) == c.interruptIn {
						interrupt()
					}
					if ctx.Err() != nil {
						t.Error("an invocation was cancelled")
					}
					return c.outcomes[len(calls)-1]
				}
			}
			term, stdout := newTerminal(formatJSON)
			term.stderr = io.Discard
			err := applyDriver{apply: fake("apply"), stop: fake("stop"), term: term}.run(ctx, engine.Config{Now: fixedClock}, engine.Request{})

			code := 0
			if err != nil {
				code = (&app{running: true}).exitCode(ctx, err)
			}
			if got := strings.Join(calls, " "); got != c.calls || code != c.code {
				t.Errorf("it called %s, and exits with %d", got, code)
			}
			if code == exitInterrupted && !errors.Is(err, errInterrupted) {
				t.Errorf("the error is %v", err)
			}
			if c.event != "" {
				expectParts(t, stdout.String(), `"event":"`+c.event)
			}
		})
	}
}

func TestPollShortensAWaitButNotARetry(t *testing.T) {
	d := applyDriver{poll: 2 * time.Second}
	for _, c := range []struct {
		again engine.Again
		want  time.Duration
	}{
		{engine.Again{Delay: time.Second}, time.Second},
		{engine.Again{Delay: time.Minute}, d.poll},
		{engine.Again{Delay: time.Minute, Cursor: engine.Cursor{Retrying: 60}}, time.Minute},
	} {
		if got := d.delay(&c.again); got != c.want {
			t.Errorf("%+v waits for %s", c.again, got)
		}
	}
}
