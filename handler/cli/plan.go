package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/review"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

var (
	errBlocked   = exit{exitBlocked, errors.New("the upgrade is blocked: mend the blockers, or waive their codes")}
	errUnchecked = exit{exitBlocked, errors.New("--strict: not everything was checked: give what is missing, or waive those codes")}
)

// planView is a plan as it is printed. Its JSON is documented.
type planView struct {
	Cluster        string        `json:"cluster"`
	From           minor.Version `json:"from"`
	To             minor.Version `json:"to"`
	Held           bool          `json:"held"`
	Blocked        bool          `json:"blocked"`
	Findings       finding.List  `json:"findings"`
	Steps          []stepView    `json:"steps"`
	NodesReplaced  int           `json:"nodesReplaced"`
	PeakExtraNodes int           `json:"peakExtraNodes"`
	Minutes        int           `json:"minutes"`
	DowngradeUntil time.Time     `json:"downgradeUntil,omitzero"`

	now time.Time
}

type stepView struct {
	// Stage counts from one. Steps of one stage run side by side.
	Stage int       `json:"stage,omitempty"`
	Kind  plan.Kind `json:"kind"`
	Name  string    `json:"name"`
	From  string    `json:"from"`
	To    string    `json:"to"`
	Nodes int       `json:"nodes,omitempty"`
}

func newStepView(s plan.Step) stepView {
	return stepView{Kind: s.Kind, Name: s.Name, From: s.From, To: s.To, Nodes: s.Nodes}
}

func (s stepView) object() string { return plan.Object{Kind: s.Kind, Name: s.Name}.String() }

func (s stepView) String() string { return fmt.Sprintf("%s: %s → %s", s.object(), s.From, s.To) }

func newPlanView(req engine.Request, p engine.Preview, now time.Time) planView {
	v := planView{
		Cluster: req.Identifier().ClusterName, From: p.Live, To: p.Goal, Held: p.Held, Blocked: p.Findings.Err() != nil,
		Findings: append(finding.List{}, p.Findings...), Steps: []stepView{}, Minutes: int(p.Takes().Minutes()), DowngradeUntil: p.DowngradeUntil, now: now,
	}
	for i, stage := range p.Stages {
		v.PeakExtraNodes = max(v.PeakExtraNodes, stage.Extra())
		for _, step := range stage.Steps {
			view := newStepView(step)
			view.Stage, v.NodesReplaced = i+1, v.NodesReplaced+step.Nodes
			v.Steps = append(v.Steps, view)
		}
	}
	return v
}

// narrowing is the flags that run a part of a plan.
type narrowing struct{ phase, group string }

func (n *narrowing) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&n.phase, "phase", "", "only control-plane (with its add-ons), addons or nodes")
	cmd.Flags().StringVar(&n.group, "group", "", "only this group of nodes")
	complete(cmd, "phase", "control-plane", "addons", "nodes")
}

// scope is empty for the whole plan.
func (n narrowing) scope() (spec.Scope, error) {
	scope, known := map[string]spec.Scope{"": "", "control-plane": spec.ScopeControlPlane, "addons": spec.ScopeControlPlane, "nodes": spec.ScopeNodes}[n.phase]
	switch {
	case !known:
		return "", badInput("--phase cannot be %q%s", n.phase, spec.Suggest(n.phase, []string{"control-plane", "addons", "nodes"}))
	case n.group != "" && scope == spec.ScopeControlPlane:
		return "", badInput("--group belongs to the phase nodes")
	case n.group != "":
		return spec.ScopeNodes, nil
	}
	return scope, nil
}

func (n narrowing) apply(req *engine.Request, scope spec.Scope) {
	if scope != "" {
		req.Desired = req.Desired.With("Scope", string(scope))
	}
	if scope == spec.ScopeControlPlane {
		delete(req.Desired, "NodeRefresh")
	}
	req.Manual.Only = plan.Only{Addons: n.phase == "addons", Group: n.group}
	// A person who moves only the control plane is not about to roll the nodes.
	if t := req.Manual.Template; t != nil && !t.Both && !req.Manual.Preview {
		t.Nodes = nil
	}
}

// requests lists what to apply, in order.
func requests(req engine.Request, p engine.Preview) []engine.Request {
	t := req.Manual.Template
	if t == nil || !t.Both {
		return []engine.Request{req}
	}
	manual := *req.Manual
	manual.Template = &review.Template{Next: t.Next, Deployed: t.Deployed, Own: *t.Nodes}
	nodes := req
	nodes.Desired = t.Nodes.Document
	nodes.Manual = &manual
	if p.NodesFirst {
		return []engine.Request{nodes, req}
	}
	return []engine.Request{req, nodes}
}

// preview is what plan and apply both begin with.
func (s *source) preview(ctx context.Context, cfg engine.Config, n narrowing) (_ []engine.Request, _ planView, err error) {
	if s.scope, err = n.scope(); err != nil {
		return nil, planView{}, err
	}
	req, err := s.request(ctx, cfg)
	if err != nil {
		return nil, planView{}, err
	}
	n.apply(&req, s.scope)
	p, err := engine.Plan(ctx, cfg, req)
	if err != nil {
		return nil, planView{}, err
	}
	view := newPlanView(req, p, cfg.Now())
	switch s.output {
	case "json":
		s.writeJSON(view)
	case "markdown":
		s.planMarkdown(view)
	default:
		s.planText(view)
	}
	if view.Blocked {
		err = errBlocked
	}
	return requests(req, p), view, err
}

func (a *app) planCommand() *cobra.Command {
	var (
		s      = &source{app: a, onlyLooks: true}
		n      narrowing
		strict bool
	)
	cmd := &cobra.Command{
		Use: "plan", Short: "Check a cluster and show the steps of its upgrade, changing nothing", Args: cobra.NoArgs,
		Example: "  eks-upgrade plan --cluster shop --version 1.34\n  eks-upgrade plan --stack shop --parameter KubernetesVersion=1.34 --output markdown",
		RunE: a.action(func(ctx context.Context, cfg engine.Config, _ []string) error {
			reqs, view, err := s.preview(ctx, cfg, n)
			if err == nil && strict {
				return mustBeChecked(view.Findings, reqs)
			}
			return err
		}, "markdown"),
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "also fail if something was not checked, unless its code is waived")
	s.upgradeFlags(cmd)
	n.flags(cmd)
	return cmd
}

// mustBeChecked is --strict.
func mustBeChecked(found finding.List, reqs []engine.Request) error {
	var waived []string
	for _, req := range reqs {
		properties, _ := spec.Parse(req.Desired) // Invalid ones have blocked the plan.
		waived = append(waived, properties.Preflight.Waive...)
	}
	for _, f := range found {
		if f.Severity == finding.NotChecked && !f.Code.In(waived) {
			return errUnchecked
		}
	}
	return nil
}

// summary is the sentences that end a plan.
func (v planView) summary() []string {
	var lines []string
	switch {
	case v.Held:
		lines = append(lines, fmt.Sprintf("The cluster runs %s and stays there. --downgrade takes it back.", v.From))
	case len(v.Steps) == 0 && !v.Blocked:
		lines = append(lines, "There is nothing to do.")
	case len(v.Steps) > 0:
		lines = append(lines, fmt.Sprintf("Nodes replaced: %d, with at most %d extra at a time. Roughly %s.",
			v.NodesReplaced, v.PeakExtraNodes, span(time.Duration(v.Minutes)*time.Minute)))
	}
	if !v.DowngradeUntil.IsZero() {
		lines = append(lines, window(v.From, v.DowngradeUntil, v.now))
	}
	return lines
}

func window(live minor.Version, until, now time.Time) string {
	return fmt.Sprintf("A downgrade to %s is possible for %s more, until %s.", live-1, span(until.Sub(now)), until.Format(time.RFC3339))
}

// span gives a duration in its two largest units.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= day:
		return strings.TrimSuffix(fmt.Sprintf("%d d %d h", d/day, d%day/time.Hour), " 0 h")
	case d >= time.Hour:
		return strings.TrimSuffix(fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute), " 0 min")
	case d >= time.Minute:
		return fmt.Sprintf("%d min", d/time.Minute)
	default:
		return fmt.Sprintf("%d s", max(d, 0)/time.Second)
	}
}
