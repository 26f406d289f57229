package cli

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/live"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/rehearsal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/stackcopy"
)

type rehearseFlags struct {
	*globalFlags
	change              stackcopy.Change
	parameters          []string
	fault, output       string
	reports             []string
	awsOnly, requireLab bool
	scenario            string
	rename              bool
}

func rehearseCommand(global *globalFlags) *cobra.Command {
	f := &rehearseFlags{globalFlags: global}
	cmd := &cobra.Command{
		Use:   "rehearse FILE --version MINOR",
		Short: "Play an upgrade and its rollback on a copy of a captured cluster",
		Long: "Rehearse deploys a change to a copy of a captured cluster, through the real handler. Then it plays the deploy again\n" +
			"with a failure after the upgrade, to see the rollback complete. It needs no AWS account, and stays on loopback.\n\n" +
			"Workloads are rehearsed if the lab's programs are there. This gets them:\n  " + live.Install + "\n\n" +
			"Exit codes: 0 passed or recovered, 1 failed, 2 bad input, 3 refused, 4 wedged, 5 no verdict.",
		Example: "  eks-upgrade-sim rehearse shop.json --version 1.35 --report timeline.html\n" +
			"  eks-upgrade-sim rehearse shop.json --file stack.yaml --parameter KubernetesVersion=1.35\n" +
			"  eks-upgrade-sim rehearse shop.json --version 1.35 --fail nodes-never-join",
		Args: asBadInput(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return badInput(err) })
	flags := cmd.Flags()
	flags.StringVar(&f.change.Version, "version", "", "the Kubernetes `minor` to go to")
	flags.StringVarP(&f.change.File, "file", "f", "", "a `file` with the upgrade resource's properties, or a whole template")
	flags.StringArrayVar(&f.parameters, "parameter", nil, "a parameter of the template, as `NAME=VALUE`")
	flags.StringVar(&f.change.ParametersFile, "parameters", "", "a `file` of the template's parameters")
	flags.StringVar(&f.fault, "fail", "", fmt.Sprint("a `fault` to try, one of ", rehearsal.Faults()))
	flags.StringVarP(&f.output, "output", "o", string(report.Text), fmt.Sprint("the `format` of standard output, one of ", report.Formats()))
	flags.StringArrayVar(&f.reports, "report", nil, "also write the report to a `file` that ends in .txt, .json, .md or .html")
	flags.BoolVar(&f.awsOnly, "aws-only", false, "rehearse no workloads, even if the lab's programs are there")
	flags.BoolVar(&f.requireLab, "require-lab", false, "refuse to rehearse without workloads")
	flags.StringVar(&f.scenario, "scenario", "", "play nothing, and write the capture and the change to a `file` that `run` plays")
	flags.BoolVar(&f.rename, "rename", false, "with --scenario, replace the cluster's names with made-up ones")
	return cmd
}

func (f *rehearseFlags) run(cmd *cobra.Command, path string) error {
	if err := f.check(cmd, path); err != nil {
		return badInput(err)
	}
	c, err := capture.Load(path)
	if err != nil {
		return badInput(err)
	}
	r, err := f.prepare(c)
	if err != nil {
		return badInput(err)
	}
	if f.scenario != "" {
		return f.writeScenario(cmd, r)
	}
	programs, err := f.findPrograms(c)
	if err != nil {
		return badInput(err)
	}
	result, err := r.Run(cmd.Context(), programs, teller(cmd))
	if _, refused := errors.AsType[rehearsal.BadInputError](err); refused {
		return badInput(err)
	}
	if err == nil {
		err = f.write(cmd, result)
	}
	if err != nil {
		return exitError{exitNoVerdict, err}
	}
	return verdictError(result.Verdict)
}

func (f *rehearseFlags) check(cmd *cobra.Command, capturePath string) error {
	switch {
	case f.change.Version == "" && f.change.File == "" && f.change.ParametersFile == "" && len(f.parameters) == 0:
		return errors.New("give the change to rehearse: --version, --file, --parameter or --parameters")
	case !slices.Contains(report.Formats(), report.Format(f.output)):
		return fmt.Errorf("--output cannot be %q; there are %v", f.output, report.Formats())
	case f.awsOnly && (f.requireLab || f.lab != ""):
		return errors.New("--aws-only goes with neither --require-lab nor --lab")
	case f.scenario != "" && len(f.reports) > 0:
		return errors.New("--scenario plays nothing, so there is no report for --report")
	case f.rename && f.scenario == "":
		return errors.New("--rename needs --scenario")
	case cmd.Flags().Changed("function"), cmd.Flags().Changed("catalog"):
		return errors.New("a rehearsal runs the registry type with the captured catalog, and takes neither --function nor --catalog")
	}
	for _, path := range f.reports {
		if formatOf(path) == "" {
			return fmt.Errorf("--report %s: its name must end in .txt, .json, .md or .html", path)
		}
	}
	for _, path := range append([]string{f.scenario}, f.reports...) {
		if path == "" {
			continue
		}
		if slices.ContainsFunc([]string{capturePath, f.change.File, f.change.ParametersFile}, func(input string) bool { return sameFile(path, input) }) {
			return fmt.Errorf("%s is an input of this rehearsal, and would be overwritten", path)
		}
		if err := checkWritable(path); err != nil {
			return err
		}
	}
	return nil
}

func formatOf(path string) report.Format {
	formats := map[string]report.Format{".txt": report.Text, ".json": report.JSON, ".md": report.Markdown, ".html": report.HTML}
	return formats[strings.ToLower(filepath.Ext(path))]
}

func (f *rehearseFlags) prepare(c *capture.Capture) (*rehearsal.Rehearsal, error) {
	fault, err := rehearsal.ParseFault(f.fault)
	if err != nil {
		return nil, fmt.Errorf("--fail: %w", err)
	}
	f.change.Parameters = map[string]string{}
	for _, parameter := range f.parameters {
		name, value, whole := strings.Cut(parameter, "=")
		if !whole {
			return nil, fmt.Errorf("--parameter %s: write NAME=VALUE", parameter)
		}
		f.change.Parameters[name] = value
	}
	r, err := rehearsal.New(c, f.change, fault)
	if err == nil && f.rename {
		r.Rename()
	}
	return r, err
}

func (f *rehearseFlags) findPrograms(c *capture.Capture) (programs rehearsal.Programs, err error) {
	if programs.Handler, err = findHandler(f.handler); err != nil {
		return programs, err
	}
	if programs.CLI, err = findCLI(f.cli); err != nil || f.awsOnly {
		return programs, err
	}
	if programs.Lab, err = live.FindPrograms(f.lab); err != nil {
		return programs, fmt.Errorf("--lab: %w", err)
	}
	switch {
	case f.requireLab && c.Kubernetes == nil:
		return programs, errors.New("--require-lab: the capture has no Kubernetes objects")
	case f.requireLab && programs.Lab == "":
		return programs, fmt.Errorf("--require-lab: %w", errNoLab)
	}
	return programs, nil
}

func (f *rehearseFlags) writeScenario(cmd *cobra.Command, r *rehearsal.Rehearsal) error {
	s, err := r.Scenario()
	if err != nil {
		return err
	}
	data, err := s.Encode()
	if err != nil {
		return badInput(err)
	}
	if err := writeFile(f.scenario, data); err != nil {
		return err
	}
	teller(cmd)("Wrote " + f.scenario + ". Read it before you share it. `eks-upgrade-sim run` plays it.")
	return nil
}

// write prints first, so that a file that cannot be written does not lose the result.
func (f *rehearseFlags) write(cmd *cobra.Command, result *report.Report) error {
	if f.output == string(report.Text) {
		teller(cmd)("")
	}
	errs := []error{result.Write(cmd.OutOrStdout(), report.Format(f.output))}
	for _, path := range f.reports {
		var content bytes.Buffer
		err := result.Write(&content, formatOf(path))
		if err == nil {
			err = writeFile(path, content.Bytes())
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
