package cli

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/printable"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
)

// The exit codes. Only capture and rehearse tell failures apart.
const (
	exitFailed   = 1
	exitBadInput = 2
	exitRefused  = 3
	exitWedged   = 4
	// exitNoVerdict is a rehearsal that broke down, which says nothing about the upgrade.
	exitNoVerdict = 5
)

// exitError has no cause if the output has said it all.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Unwrap() error { return e.cause }

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprint("exit code ", e.code)
	}
	return e.cause.Error()
}

func badInput(err error) error { return exitError{exitBadInput, err} }

func asBadInput(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return badInput(err)
		}
		return nil
	}
}

func verdictError(verdict report.Verdict) error {
	switch verdict {
	case report.Passed, report.Recovered:
		return nil
	case report.Refused:
		return exitError{code: exitRefused}
	case report.Wedged:
		return exitError{code: exitWedged}
	default:
		return exitError{code: exitFailed}
	}
}

// Exit prints what a command returned, and gives the exit code for it.
func Exit(err error, stderr io.Writer) int {
	if err == nil {
		return 0
	}
	coded, hasCode := errors.AsType[exitError](err)
	if child, served := errors.AsType[*exec.ExitError](err); served && !hasCode {
		return max(child.ExitCode(), exitFailed)
	}
	if !hasCode || coded.cause != nil {
		for line := range strings.SplitSeq("eks-upgrade-sim: "+err.Error(), "\n") {
			fmt.Fprintln(stderr, printable.Text(line))
		}
	}
	return max(coded.code, exitFailed)
}

// teller prints progress, which never mixes with a command's result.
func teller(cmd *cobra.Command) func(string) {
	return func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), printable.Text(text)) }
}
