package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
)

func (a *app) drainCommand() *cobra.Command {
	var (
		s                    = &source{app: a}
		d                    engine.Drain
		yes, force, barePods bool
		timeout              int
	)
	cmd := &cobra.Command{
		Use: "drain [NODE...]", Short: "Empty a group or some nodes, all at once, within their budgets",
		Long:    "Empty a group or some nodes, all at once, within their budgets. They stay cordoned until `eks-upgrade cleanup`.",
		Example: "  eks-upgrade drain --cluster shop --group web",
		RunE: a.action(func(ctx context.Context, cfg engine.Config, nodes []string) (err error) {
			settings := []string{"Nodes.Force=" + strconv.FormatBool(force), "Nodes.Drain.TimeoutMinutes=" + strconv.Itoa(timeout)}
			if barePods {
				settings = append(settings, "Nodes.Drain.BarePods=Evict")
			}
			if _, d.Properties, err = s.chore(settings...); err != nil {
				return err
			}
			if d.Nodes = nodes; (d.Group == "") == (len(nodes) == 0) {
				return badInput("give either --group or the names of nodes")
			}
			if d.Nodes, err = d.Select(ctx, cfg); err != nil {
				return err
			}
			if !yes && len(d.Nodes) > 0 {
				if err := a.confirm(ctx, fmt.Sprintf("Drain %s?", strings.Join(d.Nodes, ", "))); err != nil {
					return err
				}
			}
			if err := a.drain(ctx, cfg, d); err != nil {
				return fmt.Errorf("%w. The nodes stay cordoned: drain again, or run `eks-upgrade cleanup`", err)
			}
			return nil
		}),
	}
	s.connectionFlags(cmd)
	cmd.Flags().StringVar(&d.Group, "group", "", "a managed group, an Auto Scaling group or a node pool")
	cmd.Flags().IntVar(&timeout, "timeout-minutes", 15, "how long a node's drain may get nowhere")
	cmd.Flags().BoolVar(&force, "force", false, "after the timeout, delete the pods that a budget holds")
	cmd.Flags().BoolVar(&barePods, "evict-bare-pods", false, "also evict pods that no controller will start again")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) drain(ctx context.Context, cfg engine.Config, d engine.Drain) error {
	const maxRetries = 10
	p := &progress{app: a, now: cfg.Now}
	defer p.clear()
	d.Since = cfg.Now()
	for retries := 0; ctx.Err() == nil; {
		switch progress, err := d.Step(ctx, cfg); {
		case engine.Transient(err) && retries < maxRetries:
			retries++
			p.wait(ctx, "a retry: "+cloud.Explain(err), time.Duration(retries)*time.Second)
		case err != nil:
			return err
		case len(progress.Waiting) == 0:
			p.tell(event{Event: "done", Message: fmt.Sprintf("Nodes drained: %d.", len(progress.Drained))})
			return nil
		case progress.Active:
			retries = 0
			p.wait(ctx, progress.Waiting.String(), 0)
		default:
			p.wait(ctx, progress.Waiting.String(), 500*time.Millisecond)
		}
	}
	return ctx.Err()
}

func (a *app) cleanupCommand() *cobra.Command {
	s := &source{app: a}
	cmd := &cobra.Command{
		Use: "cleanup", Short: "Undo whatever a drain or a dead run left", Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, cfg engine.Config, _ []string) error {
			doc, _, err := s.chore()
			if err == nil {
				cfg, err = withTable(ctx, cfg, s.cluster)
			}
			if err != nil {
				return err
			}
			left, err := engine.Cleanup(ctx, cfg, doc)
			if err == nil {
				(&progress{app: a, now: cfg.Now}).tell(event{Event: "done", Message: strings.Join(append(left, "No other temporary change is left."), ". ")})
			}
			return err
		}),
	}
	s.connectionFlags(cmd)
	return cmd
}
