package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
)

func (a *app) cleanupCommand() *cobra.Command {
	var s source
	const summary = "Undo the temporary changes that a drain, an abandoned run or a rollback left"
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: summary,
		Long:  summary + ". It never stops a run that is working. After an apply was killed, it waits until that run expires.",
		Args:  cobra.NoArgs,
	}
	cmd.RunE = a.action(func(ctx context.Context, cfg engine.Config, _ []string) error {
		doc, _, err := s.withoutVersion()
		if err != nil {
			return err
		}
		if cfg, err = engine.TableOrMemory(ctx, cfg, s.cluster); err != nil {
			return err
		}
		return a.cleanup(ctx, cfg, &engine.Cleanup{Properties: doc})
	})
	s.connectionFlags(cmd)
	return cmd
}

func (a *app) cleanup(ctx context.Context, cfg engine.Config, c *engine.Cleanup) error {
	p := &progress{term: a.term, now: cfg.Now}
	defer p.clear()
	for {
		result, err := c.Step(ctx, cfg)
		switch {
		case err == nil && result.Again == nil:
			p.done("%s", strings.Join(append(result.Left, "No other temporary change is left."), ". "))
			return nil
		case ctx.Err() != nil:
			return errInterrupted
		case err != nil:
			return err
		}
		p.wait(ctx, result.Again.Waiting, result.Again.Delay)
	}
}
