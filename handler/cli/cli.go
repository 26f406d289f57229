// Package cli is the command line front end.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitBlocked     = 3
	exitConflict    = 4
	exitInterrupted = 130
)

// exit is an error with its exit code.
type exit struct {
	code int
	error
}

func (e exit) Unwrap() error { return e.error }

func badInput(format string, args ...any) error {
	return exit{exitBadInput, fmt.Errorf(format, args...)}
}

// app is what all commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	profile, region, table, output string
	verbose                        bool
	// running is set once the arguments have been accepted.
	running bool
}

// Run runs one command, and returns its exit code.
func Run(version string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := &cobra.Command{
		Use: "eks-upgrade", Version: version, Short: "Plan, run and watch upgrades of EKS clusters",
		Long: "Plan, run and watch upgrades of EKS clusters, with the engine of the CloudFormation resource.\n\n" +
			"Exit codes: 0 done, 1 failed, 2 bad input, 3 blocked by a finding, 4 another run is at work, 130 interrupted.",
		SilenceUsage: true, SilenceErrors: true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.profile, "profile", "", "the AWS profile")
	flags.StringVar(&a.region, "region", "", "the AWS region")
	flags.StringVar(&a.table, "table", "eks-upgrade", "the state table, if the provider stack gave it another name")
	flags.StringVarP(&a.output, "output", "o", "text", "text or json; for plan also markdown")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "write the engine's log to stderr")
	complete(root, "output", "text", "json", "markdown")
	root.AddCommand(a.planCommand(), a.applyCommand(), a.drainCommand(), a.cleanupCommand(), a.statusCommand(), a.resumeCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	code := a.exitCode(ctx, err)
	if a.output == "json" && !errors.Is(err, errBlocked) { // The plan has said that.
		a.writeJSON(struct {
			Error string `json:"error"`
		}{cloud.Explain(err)})
	}
	for line := range strings.Lines("eks-upgrade: " + strings.TrimSpace(cloud.Explain(err))) {
		if a.running { // Only cobra's own errors have lines.
			fmt.Fprint(stderr, printable(line))
		} else {
			fmt.Fprintln(stderr, printable(strings.TrimSuffix(line, "\n")))
		}
	}
	if a.running {
		fmt.Fprintln(stderr)
	}
	return code
}

func (a *app) exitCode(ctx context.Context, err error) int {
	failed, _ := errors.AsType[*failure.Error](err)
	switch known, ok := errors.AsType[exit](err); {
	case ok:
		return known.code
	case ctx.Err() != nil:
		return exitInterrupted
	case !a.running, failed != nil && failed.Code == failure.InvalidRequest:
		return exitBadInput
	case errors.Is(err, store.ErrLeased), failed != nil && failed.Code == failure.ResourceConflict:
		return exitConflict
	default:
		return exitFailed
	}
}

// action makes a command's RunE. The command has the formats text and json, and any others given.
func (a *app) action(run func(ctx context.Context, cfg engine.Config, args []string) error, formats ...string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.running = true
		if formats = append([]string{"text", "json"}, formats...); !slices.Contains(formats, a.output) {
			return badInput("--output cannot be %q here: choose from %s", a.output, strings.Join(formats, ", "))
		}
		loaded, err := config.LoadDefaultConfig(cmd.Context(), config.WithSharedConfigProfile(a.profile), config.WithRegion(a.region))
		if err != nil {
			return exit{exitBadInput, err}
		}
		if loaded.Region == "" {
			return badInput("no AWS region is set: give --region, AWS_REGION or a profile that has one")
		}
		log := slog.New(slog.DiscardHandler)
		if a.verbose {
			log = slog.New(slog.NewJSONHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
		}
		clock := &cloud.Clock{}
		cfg, release := cloud.Configure(loaded, clock)
		defer release()
		return run(cmd.Context(), engine.NewConfig(cfg, a.table, clock.Now, log), args)
	}
}

// withTable keeps the state in memory where the provider stack is not installed.
func withTable(ctx context.Context, cfg engine.Config, cluster string) (engine.Config, error) {
	_, err := cfg.Table.Read(ctx, cluster)
	if cloud.Missing(err) {
		cfg.Table.API, err = store.Memory{}, nil
	}
	return cfg, err
}

func complete(cmd *cobra.Command, flag string, choices ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}
