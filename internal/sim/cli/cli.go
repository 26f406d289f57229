// Package cli is the command line of the simulator.
package cli

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

//go:embed demo.yaml
var demo []byte

// Command returns eks-upgrade-sim with its subcommands.
func Command() *cobra.Command {
	var options scenario.Options
	root := &cobra.Command{
		Use:           "eks-upgrade-sim",
		Short:         "Run the eks-upgrade handler against a simulated AWS, on loopback",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&options.Handler, "handler", "", "the registry type's binary (default: registry-type beside this program)")
	root.PersistentFlags().StringVar(&options.Function, "function", "", "the custom resource's binary, to use that front end instead")
	root.PersistentFlags().StringVar(&options.CLI, "cli", "", "the binary that pauses, resumes and approves (default: eks-upgrade beside this program, or in build/)")
	root.PersistentFlags().BoolVarP(&options.Verbose, "verbose", "v", false, "also print the handler's log, its events and its failed calls")
	catalog := root.PersistentFlags().String("catalog", "", "a `folder` of recorded add-ons, to use instead of the built-in catalog")
	prepare := func(cmd *cobra.Command, _ []string) (err error) {
		options.Story = cmd.OutOrStdout()
		if cmd.Flags().Changed("catalog") {
			options.Addons, err = eks.LoadCatalog(*catalog)
			if err != nil {
				return fmt.Errorf("--catalog: %w", err)
			}
		}
		if options.CLI, err = findCLI(options.CLI); err != nil {
			return err
		}
		if options.FrontEnd = scenario.Registry; options.Function != "" {
			options.FrontEnd = scenario.Custom
			options.Function, err = findHandler(options.Function)
			return err
		}
		options.Handler, err = findHandler(options.Handler)
		return err
	}
	root.AddCommand(&cobra.Command{
		Use: "demo", Short: "Upgrade the example stack, roll it back and deploy it again",
		Args: cobra.NoArgs, PreRunE: prepare,
		RunE: func(*cobra.Command, []string) error { return playDemo(options) },
	}, &cobra.Command{
		Use: "run FILE...", Short: "Play scenarios, and check their expectations and the promises",
		Args: cobra.MinimumNArgs(1), PreRunE: prepare,
		RunE: func(_ *cobra.Command, paths []string) error { return run(options, paths) },
	}, &cobra.Command{
		Use: "serve FILE -- COMMAND [ARG...]", Short: "Play a scenario, then run a command against the AWS that it leaves",
		Args: cobra.MinimumNArgs(2), PreRunE: prepare,
		RunE: func(cmd *cobra.Command, args []string) error { return serve(cmd, options, args[0], args[1:]) },
	})
	return root
}

func playDemo(options scenario.Options) error {
	s, err := scenario.Parse(demo)
	if err != nil {
		return err
	}
	fmt.Fprintln(options.Story, s.About)
	const lastStep minor.Version = 37
	if options.Addons != nil && !options.Addons.Covers(lastStep) {
		fmt.Fprintf(options.Story, "The catalog has no add-on for %s, so the step that goes there is left out.\n", lastStep)
		s.Steps = s.Steps[:len(s.Steps)-1]
	}
	return s.Play(options)
}

func findHandler(path string) (string, error) {
	if path == "" {
		self, err := os.Executable()
		if err != nil {
			return "", err
		}
		path = filepath.Join(filepath.Dir(self), "registry-type")
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w: give --handler the binary that `make build` puts at bin/bootstrap", err)
	}
	return filepath.Abs(path)
}

// findCLI returns no path if none was given and none is found, since most scenarios need none.
func findCLI(given string) (string, error) {
	if given != "" {
		if _, err := os.Stat(given); err != nil {
			return "", fmt.Errorf("--cli: %w", err)
		}
		return filepath.Abs(given)
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// The first is the layout of a release archive, and the second that of `make build`.
	for _, relative := range []string{"eks-upgrade", "../eks-upgrade/eks-upgrade"} {
		path := filepath.Join(filepath.Dir(self), relative)
		if file, err := os.Stat(path); err == nil && !file.IsDir() {
			return path, nil
		}
	}
	return "", nil
}

func run(options scenario.Options, paths []string) error {
	scenarios := make([]*scenario.Scenario, len(paths))
	for i, path := range paths {
		var err error
		if scenarios[i], err = scenario.Load(path); err != nil {
			return err
		}
	}
	var failures []error
	for i, s := range scenarios {
		if !s.Only.Admits(options.FrontEnd) {
			fmt.Fprintf(options.Story, "=== %q\n--- SKIP: it is only for the %s front end\n", paths[i], s.Only)
			continue
		}
		for _, options.Unsure = range s.Variants() {
			title := strconv.Quote(paths[i])
			if len(options.Unsure) > 0 {
				title += " with " + options.Unsure.String()
			}
			_, _ = io.WriteString(options.Story, "=== "+title+"\n")
			verdict := "PASS"
			if err := s.Play(options); err != nil {
				verdict, failures = "FAIL", append(failures, fmt.Errorf("%s: %w", title, err))
			}
			fmt.Fprintln(options.Story, "---", verdict)
		}
	}
	return errors.Join(failures...)
}
