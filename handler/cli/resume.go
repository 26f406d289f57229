package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
)

func (a *app) resumeCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "resume",
		Short: "End a fleet's halt, so that its stacks can be deployed again",
		Args:  cobra.NoArgs,
	}
	cmd.RunE = a.action(func(ctx context.Context, cfg engine.Config, _ []string) error {
		haltedBy, err := engine.ResumeFleet(ctx, cfg, name)
		if err != nil {
			return err
		}
		p := &progress{term: a.term, now: cfg.Now}
		if haltedBy == "" {
			p.done("Fleet %s was not halted.", name)
		} else {
			p.done("Fleet %s is no longer halted by cluster %s. Deploy its stacks again.", name, haltedBy)
		}
		return nil
	})
	cmd.Flags().StringVar(&name, "fleet", "", "the fleet's name")
	_ = cmd.MarkFlagRequired("fleet") // The flag exists.
	return cmd
}
