package cli

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

//go:embed demo.yaml
var demo []byte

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

func (g *globalFlags) run(ctx context.Context, options scenario.Options, paths []string) error {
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
			if err := g.withLab(ctx, s, options, s.Play); err != nil {
				verdict, failures = "FAIL", append(failures, fmt.Errorf("%s: %w", title, err))
			}
			fmt.Fprintln(options.Story, "---", verdict)
		}
	}
	return errors.Join(failures...)
}
