package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
)

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitBlocked     = 3
	exitConflict    = 4
	exitInterrupted = 130
)

// exitError is an error with its exit code.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return e.cause.Error() }
func (e exitError) Unwrap() error { return e.cause }

func badInput(format string, args ...any) error {
	return exitError{exitBadInput, fmt.Errorf(format, args...)}
}

func isInvalidRequest(err error) bool {
	known, isKnown := errors.AsType[*failure.Error](err)
	return isKnown && known.Code == failure.InvalidRequest
}

func (a *app) exitCode(ctx context.Context, err error) int {
	if coded, ok := errors.AsType[exitError](err); ok {
		return coded.code
	}
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case !a.running, isInvalidRequest(err):
		return exitBadInput
	case engine.Conflict(err):
		return exitConflict
	default:
		return exitFailed
	}
}

func (a *app) printError(err error) {
	text := cloud.Explain(err)
	if a.term.format == formatJSON && !errors.Is(err, errBlocked) { // The plan has said that it is blocked.
		a.term.writeJSON(map[string]string{"error": text})
	}
	lines := []string{"eks-upgrade: " + strings.TrimSpace(text)}
	if !a.running { // Only the line breaks in cobra's own errors can be trusted.
		lines = strings.Split(lines[0], "\n")
	}
	for _, line := range lines {
		fmt.Fprintln(a.term.stderr, printable(line))
	}
}
