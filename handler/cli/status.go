package cli

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fleet"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/status"
)

func (a *app) statusCommand() *cobra.Command {
	var (
		query status.Query
		watch bool
		poll  time.Duration
	)
	cmd := &cobra.Command{
		Use: "status", Short: "Show what each run is doing, what it waits for and for how long", Args: cobra.NoArgs,
		Example: "  eks-upgrade status --cluster shop --watch\n  eks-upgrade status --fleet production",
		RunE: a.action(func(ctx context.Context, cfg engine.Config, _ []string) error {
			var last status.Report
			for first := true; ctx.Err() == nil; first = false {
				report, err := query.Read(ctx, cfg.AWS, cfg.Table)
				if !first && (engine.Transient(err) || ctx.Err() != nil) {
					sleep(ctx, poll)
					continue
				}
				if cloud.Missing(err) {
					return fmt.Errorf("%w; runs are recorded only where the provider stack is installed", err)
				} else if err != nil {
					return err
				}
				if redraw := watch && a.output == "text" && width(a.stdout) > 0; first || redraw || !reflect.DeepEqual(report, last) {
					a.showStatus(report, cfg.Now(), redraw)
				}
				if last = report; !watch {
					break
				}
				sleep(ctx, poll)
			}
			return nil
		}),
	}
	cmd.Flags().StringVarP(&query.Cluster, "cluster", "c", "", "only this cluster")
	cmd.Flags().StringVar(&query.Fleet, "fleet", "", "only this fleet, with its slots and queue")
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "go on until interrupted")
	cmd.Flags().DurationVar(&poll, "poll", 5*time.Second, "the wait between two looks with --watch")
	return cmd
}

func (a *app) showStatus(r status.Report, now time.Time, redraw bool) {
	if a.output == "json" {
		a.writeJSON(r)
		return
	}
	if redraw {
		fmt.Fprint(a.stdout, "\x1b[H\x1b[2J")
	}
	if f := r.Fleet; f != nil {
		a.say("Fleet %s: %d of %d slots are taken, and %d clusters wait.", f.Name, len(f.Holders), f.Limit, len(f.Queue))
		if f.Halt != nil {
			a.say("Halted %s ago by cluster %s: %s", span(now.Sub(f.Halt.At)), f.Halt.Cluster, f.Halt.Reason)
		}
	}
	if len(r.Resources) == 0 {
		a.say("Nothing is recorded.")
	}
	rows := [][]string{{"CLUSTER", "STACK", "SCOPE", "RUNS", "WANTS", "STATE", "FOR", "DETAIL"}}
	for _, res := range r.Resources {
		since := ""
		if !res.Since.IsZero() {
			since = span(now.Sub(res.Since))
		}
		detail := res.Reason
		if res.Waiting != "" {
			detail = "waiting for " + res.Waiting
		}
		rows = append(rows, []string{res.Cluster, cmp.Or(res.Stack, "-"), string(res.Scope), res.CurrentVersion.String(), res.Version.String(), res.State, since, detail})
	}
	if len(r.Resources) > 0 {
		a.columns(rows)
	}
	for _, note := range r.Leftovers {
		a.say("%s.", note)
	}
	if !r.DowngradeUntil.IsZero() {
		a.say("%s", window(r.Live, r.DowngradeUntil, now))
	}
}

func (a *app) resumeCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "resume", Short: "Lift a fleet's halt, so that its stacks can be deployed again", Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, cfg engine.Config, _ []string) error {
			halt, err := fleet.Client{Table: cfg.Table, Name: name}.Resume(ctx)
			if err != nil {
				return err
			}
			e := event{Event: "done", Message: fmt.Sprintf("Fleet %s was not halted.", name)}
			if halt != nil {
				e.Message = fmt.Sprintf("Fleet %s is no longer halted by cluster %s. Deploy its stacks again.", name, halt.Cluster)
			}
			(&progress{app: a, now: cfg.Now}).tell(e)
			return nil
		}),
	}
	cmd.Flags().StringVar(&name, "fleet", "", "the fleet's name")
	_ = cmd.MarkFlagRequired("fleet") // The flag exists.
	return cmd
}
