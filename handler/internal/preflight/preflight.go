// Package preflight says what is known to go wrong, before anything changes. It only reads.
// Only what would fail or cause an outage blocks. docs/checks.md lists the checks by code.
package preflight

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/alarm"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/eksaddon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/network"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/manifest"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// Survey is a plan to check, and the means to look further.
type Survey struct {
	plan.Input
	Plan plan.Plan

	ControlPlane controlplane.Client
	Catalogs     eksaddon.Client
	Images       image.Client
	Network      network.Client
	Health       alarm.Client
	// Kube is nil without access, and AccessFix then says how to get it.
	Kube      *kube.Client
	AccessFix string
	// Permissions are those that the plan needs in Kubernetes. NeedsAccess is its first step that has any, or nil.
	Permissions []kube.Permission
	NeedsAccess *plan.Step

	// Operation is that of the resource's stack, or else NoStack says why it could not be read. Both are zero outside a stack.
	Operation sibling.Operation
	NoStack   error
	// Self is the resource in Operation whose plan this is, or nil.
	Self *sibling.Upgrade
	// StackNodes is the property Nodes of whichever of its resources rolls the nodes.
	StackNodes spec.Nodes
	// NodesWork is what the changed properties of its resource with Scope Nodes ask for, if that is not Self.
	NodesWork spec.Work
	// Second means that another resource's survey covers the control plane and the stack's other resources.
	Second bool
	// ByHand means that the CLI carries the plan out, so that the stack will do nothing.
	ByHand bool
	// Since is when the stack's present operation began.
	Since time.Time
	// Manifests is what was read from the paths that a person named.
	Manifests manifest.Set
	Now       time.Time
	// Preview means that the caller only looks, so it need not have the permissions to act.
	Preview bool
	// Patient returns an error that may pass, instead of reporting its check as not run.
	Patient bool

	sets  []plan.NodeSet
	limit timeLimit
	// anticipated lists the groups whose target Anticipate made.
	anticipated []string
}

type report = *finding.List

// check is one look. Its code and subject are used if it cannot run.
type check struct {
	code    finding.Code
	subject string
	applies bool
	run     func(context.Context, report) error
}

func (s *Survey) checks() []check {
	up := s.Properties.Version > s.Cluster.Version && !s.Second
	down := s.Properties.Version < s.Cluster.Version && !s.Second
	hops := len(s.Plan.Steps(plan.ControlPlane)) > 0
	anything := len(s.Plan.Stages) > 0
	drains := len(s.Plan.Steps(plan.NodeKinds()...)) > 0
	return slices.Concat(s.versionChecks(), []check{
		{finding.LaunchPermission, "the permission to use launch templates", true, s.launchPermissions},
		{finding.VersionNotOffered, "the versions that EKS offers", hops, s.offered},
		{finding.UnknownName, "names", true, s.names},
		{finding.FreeAddresses, "free addresses", hops || drains, s.addresses},
		{finding.ClusterHealth, "health", anything, s.health},
		{finding.Alarm, "the health gate's alarms", anything, s.alarms},
		{finding.DowngradeEligibility, "the cluster's upgrade history", down, s.downgrade},
		{finding.RollbackInsights, "rollback insights", down, s.rollbackInsights},
		{finding.UpgradeInsights, "upgrade insights", up, s.upgradeInsights},
		{finding.RemovedAPI, "requests for removed APIs", up, s.inside(s.requestedAPIs)},
		{finding.RemovedAPI, "objects written through removed APIs", up, s.inside(s.liveObjects)},
		{finding.RemovedAPI, "Helm releases", up && s.Properties.Preflight.HelmReleases, s.inside(s.helmReleases)},
		{finding.RemovedAPI, "manifests", !s.Second, s.manifests},
		{finding.KubeletSkew, "nodes outside groups", hops, s.inside(func(context.Context, report) error { return nil })},
		{finding.NodesLeft, "nodes", hops || drains, s.nodesLeft},
		{finding.NodeImage, "Karpenter's pools", s.Properties.Version > s.Cluster.Version, s.pools},
		{finding.ForeignComponent, "kube-proxy, DNS, the CNI and autoscalers", hops, s.inside(s.components)},
		{finding.BlockingBudget, "pods and their budgets", drains, s.inside(s.workloads)},
		{finding.DeadWebhook, "admission webhooks", anything, s.inside(s.webhooks)},
		{finding.KubernetesAccess, "rights in the cluster", anything, s.access},
		{finding.SecurityGroups, "blue/green pairs", true, s.pairs},
		s.stackCheck(),
		{finding.Timeout, "the time", anything || s.Preview, s.time},
	})
}

// Run makes every check that applies, side by side.
func (s *Survey) Run(ctx context.Context) (finding.List, error) {
	s.sets = s.NodeSets()
	s.limit = s.timeLimit()
	return s.run(ctx, s.checks())
}

// RunHeld checks only the stack's other resources, for a cluster that is above Version and stays there.
func (s *Survey) RunHeld(ctx context.Context) (finding.List, error) {
	s.Properties.Version = s.Cluster.Version
	return s.run(ctx, []check{s.stackCheck()})
}

func (s *Survey) stackCheck() check {
	applies := (len(s.Plan.Stages) > 0 || s.Preview) && !s.Second
	return check{finding.StackChangesVersion, "the stack's other resources", applies, s.stack}
}

func (s *Survey) run(ctx context.Context, checks []check) (finding.List, error) {
	applying := slices.DeleteFunc(checks, func(c check) bool { return !c.applies })
	lists, err := parallel.Map(ctx, applying, func(ctx context.Context, c check) (found finding.List, _ error) {
		err := c.run(ctx, &found)
		if s.Patient && (cloud.Transient(err) || kube.Transient(err)) {
			return nil, err
		}
		if err != nil {
			found.Add(c.code, finding.NotChecked, c.subject, cloud.Explain(err), "mend that, or check this yourself")
		}
		return found, nil
	})
	found := slices.Concat(lists...)
	if !s.ByHand {
		s.excuse(found)
	}
	return found, err
}

// maxNames is how many keys or objects one finding names.
const maxNames = 10

var errNoAccess = errors.New("the Kubernetes API cannot be read")

// Unchecked lists what findings say was not checked, other than for want of access to the Kubernetes API.
func Unchecked(found finding.List) (objects []string) {
	for _, f := range found {
		if f.Severity == finding.NotChecked && f.Problem != errNoAccess.Error() && !slices.Contains(objects, f.Object) {
			objects = append(objects, f.Object)
		}
	}
	return objects
}

func (s *Survey) inside(run func(context.Context, report) error) func(context.Context, report) error {
	return func(ctx context.Context, found report) error {
		if s.Kube == nil {
			return errNoAccess
		}
		return run(ctx, found)
	}
}
