package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

func TestExitCodes(t *testing.T) {
	other := errors.New("other")
	for name, c := range map[string]struct {
		err                    error
		fromCobra, interrupted bool
		want                   int
	}{
		"any error":           {err: other, want: 1},
		"an unknown flag":     {err: other, fromCobra: true, want: 2},
		"wrapped bad input":   {err: fmt.Errorf("file: %w", badInput("empty")), want: 2},
		"an unknown cluster":  {err: failure.New(failure.InvalidRequest, "no cluster"), want: 2},
		"a blocker":           {err: errBlocked, want: 3},
		"strict":              {err: errUnchecked, want: 3},
		"a stack's run":       {err: failure.New(failure.ResourceConflict, "busy"), want: 4},
		"another's lease":     {err: fmt.Errorf("table: %w", store.ErrLeased), want: 4},
		"a drain that failed": {err: failure.New(failure.NotStabilized, "no progress"), want: 1},
		"Ctrl-C":              {err: other, interrupted: true, want: 130},
	} {
		ctx, interrupt := context.WithCancel(t.Context())
		if c.interrupted {
			interrupt()
		}
		a := &app{running: !c.fromCobra}
		if got := a.exitCode(ctx, c.err); got != c.want {
			t.Errorf("%s gives %d, not %d", name, got, c.want)
		}
		interrupt()
	}
}

func TestAnErrorIsOneLineAndAlsoJSON(t *testing.T) {
	hostile := errors.New("a\nb\x1b")
	for name, c := range map[string]struct {
		format         string
		err            error
		fromCobra      bool
		stdout, stderr string
	}{
		"text":           {format: formatText, err: hostile, stderr: "eks-upgrade: a b \n"},
		"JSON":           {format: formatJSON, err: hostile, stdout: `{"error":"a\nb\u001b"}` + "\n", stderr: "eks-upgrade: a b \n"},
		"cobra's lines":  {format: formatText, err: hostile, fromCobra: true, stderr: "eks-upgrade: a\nb \n"},
		"a blocked plan": {format: formatJSON, err: errBlocked, stderr: "eks-upgrade: " + errBlocked.Error() + "\n"},
	} {
		var stdout, stderr strings.Builder
		a := &app{term: &terminal{stdout: &stdout, stderr: &stderr, format: c.format}, running: !c.fromCobra}
		a.printError(c.err)
		if stdout.String() != c.stdout || stderr.String() != c.stderr {
			t.Errorf("%s: stdout has %q, and stderr %q", name, &stdout, &stderr)
		}
	}
}
