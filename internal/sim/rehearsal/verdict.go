package rehearsal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
)

// judge gives the verdict, and its cause. Rollback is nil if it was not played.
func judge(upgrade, rollback *result, fault Fault) (report.Verdict, string) {
	switch {
	case upgrade.wedged():
		return report.Wedged, "The deploy fails, and the stack cannot roll back. " + upgrade.lastFailure()
	case rollback != nil && rollback.wedged():
		return report.Wedged, "The upgrade succeeds, but if any resource fails after it, the stack cannot roll back. " + rollback.lastFailure()
	case upgrade.breach != nil, rollback != nil && rollback.breach != nil:
		broken := upgrade.breach
		if broken == nil {
			broken = rollback.breach
		}
		return report.Failed, fmt.Sprintf("This is a fault of eks-upgrade or of its simulator: %v. Please report it, with the file that --scenario writes.", broken)
	case !upgrade.succeeded():
		return judgeFailure(upgrade, fault)
	case upgrade.lost() != "":
		return report.Failed, "The stack succeeds, but these lack Ready pods afterwards: " + upgrade.lost() + "."
	case rollback != nil && rollback.StackStatus != "UPDATE_ROLLBACK_COMPLETE":
		return report.Failed, "The upgrade succeeds, but with a failure after it the stack ends in " + rollback.StackStatus + "."
	case rollback != nil && rollback.lost() != "":
		return report.Failed, "The upgrade succeeds, but after a rollback these lack Ready pods: " + rollback.lost() + "."
	}
	return report.Passed, upgrade.success()
}

func judgeFailure(r *result, fault Fault) (report.Verdict, string) {
	cause := r.firstFailure()
	if lost := r.lost(); lost != "" {
		cause += " These lack Ready pods afterwards: " + lost + "."
	}
	untouched := len(r.Steps) == 0 && !slices.ContainsFunc(r.Workloads, func(w report.Workload) bool { return w.Moves > 0 })
	switch {
	case untouched:
		return report.Refused, "The deploy is refused, and the cluster is not changed. " + cause
	case fault != "":
		return report.Recovered, fmt.Sprintf("The deploy fails, and the stack rolls back with the control plane on %s. %s", r.Version, cause)
	}
	return report.Failed, fmt.Sprintf("The deploy fails on its way, with the control plane on %s. %s", r.Version, cause)
}

func (r *result) wedged() bool { return strings.HasSuffix(r.StackStatus, "ROLLBACK_FAILED") }

func (r *result) success() string {
	text := fmt.Sprintf("The deploy succeeds with the control plane on %s, and the stack can roll back after it.", r.Version)
	if r.Status != "Complete" && r.Status != "" {
		text += fmt.Sprintf(" The resource's Status is %s.", r.Status)
	}
	if down := r.name(func(w report.Workload) bool { return w.ReadyBefore > 0 && w.FewestReady == 0 && w.ReadyAfter > 0 }); down != "" {
		text += " These have no Ready pod for a time: " + down + "."
	}
	if gone := r.name(func(w report.Workload) bool { return w.Kind == "Pod" && w.ReadyAfter < w.ReadyBefore }); gone != "" {
		text += " These have no controller, and are gone for good: " + gone + "."
	}
	return text
}

// lost names the workloads with fewer Ready pods than before. A pod without a controller goes only where that was allowed.
func (r *result) lost() string {
	return r.name(func(w report.Workload) bool { return w.Kind != "Pod" && w.ReadyAfter < w.ReadyBefore })
}

// name lists the first few workloads that match.
func (r *result) name(matches func(report.Workload) bool) string {
	var names []string
	for _, w := range r.Workloads {
		if matches(w) {
			names = append(names, w.Kind+" "+w.Namespace+"/"+w.Name)
		}
	}
	return firstOf(names)
}

func firstOf(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (r *result) firstFailure() string {
	if len(r.Failures) == 0 {
		return "The stack is " + r.StackStatus + "."
	}
	return "The first resource to fail is " + r.Failures[0].Resource + "."
}

func (r *result) lastFailure() string {
	if len(r.Failures) == 0 {
		return "The stack is " + r.StackStatus + "."
	}
	last := r.Failures[len(r.Failures)-1]
	return fmt.Sprintf("In the rollback, %s fails: %s", last.Resource, cmp.Or(last.Reason, last.Status))
}
