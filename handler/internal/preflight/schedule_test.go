package preflight_test

import (
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

const wholeUpgrade = "the upgrade with Scope All"

// window gives a daily one. The world's time is midnight, and its plan takes 17 minutes.
func window(start string, hours int) func(*world) {
	return func(w *world) { w.Properties.Schedule.Windows = []spec.Window{{Start: start, Hours: hours}} }
}

func groupOf(size int) func(*world) { return func(w *world) { w.Groups[0].Size = size } }

func withKarpenter(w *world) { w.Pools = []cluster.Pool{{Name: "spot"}} }

func noKubernetes(w *world) {
	w.NoAccess = "no route"
	w.AccessFix = "give access"
}

func chain(w *world) {
	w.stack("Next: {Type: Community::EKS::Upgrade, DependsOn: Upgrade, Properties: {Version: '1.33', ClusterName: prod}}")
	w.edit("Version: '1.33'", "Version: '1.33', Continues: true")
}

func approve(phase spec.Scope) func(*world) {
	return func(w *world) { w.Properties.Approvals = []spec.Scope{phase} }
}

var (
	openNow = window("00:00", 1)

	scheduleCases = []findingCase{
		{finding.Schedule, "a wait", openNow, window("11:00", 1), "info " + wholeUpgrade},
		{finding.Schedule, "beyond the timeout", openNow, window("13:00", 1), "blocker " + wholeUpgrade},
		{finding.Schedule, "no time for the first step", openNow, window("11:55", 1), "blocker " + wholeUpgrade},
		{finding.Schedule, "a plan made ahead", then(openNow, func(w *world) { w.Preview = true }), window("13:00", 1), "warning " + wholeUpgrade},
		{finding.Schedule, "a second window beyond the timeout", then(openNow, groupOf(11)), groupOf(12), "warning " + wholeUpgrade},
		{finding.Schedule, "after another resource", openNow, func(w *world) { w.StartsIn = time.Hour }, "blocker " + wholeUpgrade},
		{finding.Schedule, "a freeze", openNow,
			func(w *world) { w.Properties.Schedule.Freezes = []spec.Freeze{{From: "2026-06-10", To: "2026-06-10"}} }, "blocker " + wholeUpgrade},
		{finding.Schedule, "Auto Mode", then(openNow, withKarpenter), func(w *world) { w.Pools[0].AutoMode = true }, "warning node pool spot"},
		{finding.Schedule, "an excluded pool", then(openNow, withKarpenter), func(w *world) { w.Properties.Nodes.Exclude = []string{"spot"} }, "warning node pool spot"},

		{finding.Schedule, "no access to Kubernetes", openNow, noKubernetes, "not-checked Karpenter's pools"},
		{finding.Schedule, "only one link has it", chain, func(w *world) { w.edit("Continues: true", "Continues: true, Schedule: {TimeZone: UTC}") }, "blocker resource Next"},
		{finding.DowngradeEligibility, "it ends before the window",
			then((*world).downgrade, openNow, func(w *world) { w.aws.upgraded = now.Add(5*time.Hour - 7*24*time.Hour) }), window("06:00", 1), "blocker cluster prod"},

		{finding.WindowTooShort, "a managed group", then(openNow, groupOf(13)), groupOf(14), "blocker node group web"},
		{finding.WindowTooShort, "waived", then(openNow, func(w *world) { w.Properties.Preflight.Waive = []string{"WindowTooShort:web"} }), groupOf(14), "waived node group web"},

		{finding.Approval, "a phase with steps",
			then(approve(spec.ScopeNodes), func(w *world) { w.Properties.Scope = spec.ScopeControlPlane }),
			approve(spec.ScopeControlPlane), "info phase ControlPlane"},
		{finding.Approval, "only the last link asks", chain, func(w *world) {
			w.edit("Upgrade, Properties: {Version", "Upgrade, Properties: {Approvals: [Nodes], Version")
		}, "blocker resource Next"},
		{finding.Approval, "Auto Mode, which EKS shows",
			func(w *world) { w.Properties.Scope = spec.ScopeControlPlane },
			then(approve(spec.ScopeNodes), noKubernetes, func(w *world) { w.Cluster.AutoMode = true }), "info phase Nodes; not-checked Karpenter's pools"},
		{finding.Approval, "only the other resource asks",
			func(w *world) { w.NodesApprovals = []spec.Scope{spec.ScopeNodes} }, withKarpenter, "blocker node pool spot"},
	}
)
