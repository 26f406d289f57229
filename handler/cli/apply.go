package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

func (a *app) applyCommand() *cobra.Command {
	var (
		s    = &source{app: a}
		n    narrowing
		yes  bool
		poll time.Duration
	)
	cmd := &cobra.Command{
		Use: "apply", Short: "Show the plan, ask, and run it", Args: cobra.NoArgs,
		Long:    "Show the plan, ask, and run it. Ctrl-C undoes the temporary changes; the same command then goes on where it stopped.",
		Example: "  eks-upgrade apply --cluster shop --version 1.34\n  eks-upgrade apply --cluster shop --version 1.34 --group web",
		RunE: a.action(func(ctx context.Context, cfg engine.Config, _ []string) error {
			reqs, view, err := s.preview(ctx, cfg, n)
			if err == nil {
				cfg, err = withTable(ctx, cfg, view.Cluster)
			}
			if err == nil {
				err = engine.Idle(ctx, cfg, reqs[0])
			}
			if err != nil || len(view.Steps) == 0 {
				return err
			}
			if !yes {
				if err := a.confirm(ctx, fmt.Sprintf("Apply this to cluster %s in %s?", view.Cluster, cfg.AWS.Region)); err != nil {
					return err
				}
			}
			for _, req := range reqs {
				if err := a.apply(ctx, cfg, req, poll); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	s.upgradeFlags(cmd)
	n.flags(cmd)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().DurationVar(&poll, "poll", time.Minute, "the longest wait between two looks at the cluster")
	return cmd
}

// apply calls the engine as CloudFormation would. An interruption lets the call under way finish.
func (a *app) apply(ctx context.Context, cfg engine.Config, req engine.Request, poll time.Duration) error {
	p := &progress{app: a, now: cfg.Now}
	defer p.clear()
	cfg.Notify = func(e run.Event) {
		p.tell(event{Event: string(e.Kind), Step: &stepView{Kind: e.Object.Kind, Name: e.Object.Name, From: e.From, To: e.To}})
	}
	defer context.AfterFunc(ctx, func() {
		fmt.Fprintln(a.stderr, "\nStopping, and undoing temporary changes. Press Ctrl-C again to leave them.")
	})()

	steady := context.WithoutCancel(ctx)
	for {
		call, stopping := engine.Apply, ctx.Err() != nil
		if stopping {
			call = engine.Stop
		}
		switch o := call(steady, cfg, req); {
		case o.Failure != nil && o.Failure.Code == failure.InvalidRequest:
			return exit{exitBlocked, o.Failure}
		case o.Failure != nil:
			return o.Failure
		case o.Again != nil:
			req.Cursor = o.Again.Cursor
			if req.Cursor.Retrying == 0 {
				o.Again.Delay = min(o.Again.Delay, poll)
			}
			if stopping {
				p.wait(steady, o.Again.Waiting, o.Again.Delay)
			} else {
				p.wait(ctx, o.Again.Waiting, o.Again.Delay)
			}
		case stopping:
			p.tell(event{Event: "stopped", Status: string(o.Report.Status), Message: o.Report.Message})
			return errors.New("interrupted: run the same command to go on")
		default:
			p.tell(event{Event: "done", Status: string(o.Report.Status), Message: o.Report.Message})
			return nil
		}
	}
}
