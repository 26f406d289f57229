package cli

import (
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

// serve runs a command whose AWS is the simulator, with the handler as Lambda's TypeFunction.
func (g *globalFlags) serve(cmd *cobra.Command, options scenario.Options, path string, argv []string) error {
	s, err := scenario.Load(path)
	if err != nil {
		return err
	}
	options.Unsure, options.Story = s.Variants()[0], nil
	if options.Verbose {
		options.Story = cmd.ErrOrStderr()
	}
	return g.withLab(cmd.Context(), s, options, func(options scenario.Options) error { return playAndServe(cmd, s, options, argv) })
}

func playAndServe(cmd *cobra.Command, s *scenario.Scenario, options scenario.Options, argv []string) error {
	p, err := s.Start(options)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := p.Steps(s.Steps); err != nil {
		return err
	}
	child := exec.CommandContext(cmd.Context(), argv[0], argv[1:]...)
	child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	child.Env = append(os.Environ(), p.User()...)
	return p.Serve(child.Run)
}
