package preflight_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// webOf gives the group web that many nodes, of which the further ones are i-1, i-2 and so on.
func webOf(size int) func(*world) {
	return func(w *world) {
		for n := w.Groups[0].Size; n < size; n++ {
			w.webNode(fmt.Sprint(n), nil)
		}
	}
}

func atATime(nodes string) func(*world) {
	return func(w *world) { w.Properties.Nodes.MaxUnavailable = nodes }
}

// spread puts one pod on each of that many nodes.
func spread(p replica, nodes int) func(*world) {
	return func(w *world) {
		w.only("pods")
		for n := 1; n <= nodes; n++ {
			p.node = fmt.Sprint("i-", n)
			w.replicas(p)
		}
	}
}

func budgetOfSix(allows int) func(*world) {
	return func(w *world) {
		w.budget("app: db", fmt.Sprint("maxUnavailable: ", allows), fmt.Sprintf("expectedPods: 6, desiredHealthy: %d, currentHealthy: 6", 6-allows))
	}
}

var raisedWeb = then(webOf(8), atATime("2"))

var raiseCases = []findingCase{
	{finding.MaxUnavailable, "MINIMAL", raisedWeb, func(w *world) { w.Groups[0].MinimalSurge = true }, "warning node group web"},
	{finding.MaxUnavailable, "MINIMAL, once it is asked for",
		then(webOf(8), func(w *world) { w.Groups[0].MinimalSurge = true }), atATime("25%"), "warning node group web"},
	{finding.MaxUnavailable, "no room for the tag",
		then(raisedWeb, func(w *world) { w.Groups[0].OtherTags = 49 }), func(w *world) { w.Groups[0].OtherTags++ }, "blocker node group web"},
	{finding.MaxUnavailable, "no permission, which a preview does not try",
		then(raisedWeb, func(w *world) {
			w.aws.fail["UntagResource"] = fake.ErrDenied
			w.Preview = true
		}),
		func(w *world) { w.Preview = false }, "blocker node group web"},
	{finding.MaxUnavailable, "a self-managed group", then(raisedWeb, withScalingGroup),
		func(w *world) { w.Properties.Nodes.Groups = []spec.NodeGroup{{Name: "batch", MaxUnavailable: "2"}} }, "warning Auto Scaling group batch"},
	{finding.NodeGroupState, "a damaged tag of a managed group", raisedWeb, func(w *world) { w.Groups[0].RaiseTag = "4" }, "blocker node group web"},

	{finding.SlowRoll, "a large group", webOf(8), webOf(40), "info the managed groups"},
	{finding.SlowRoll, "unless the pace was chosen", then(webOf(40), atATime("1")), atATime(""), "info the managed groups"},
	{finding.SlowRoll, "or cannot be raised",
		then(webOf(40), func(w *world) { w.Groups[0].MinimalSurge = true }), func(w *world) { w.Groups[0].MinimalSurge = false }, "info the managed groups"},

	{finding.DrainedTogether, "most pods", then(raisedWeb, spread(db, 4)), atATime("3"), "warning Deployment shop/db"},
	{finding.DrainedTogether, "no PDB", then(raisedWeb, spread(db, 2), budgetOfSix(1)),
		func(w *world) { w.only("poddisruptionbudgets") }, "warning Deployment shop/db"},
	{finding.DrainedTogether, "only what the raise adds", then(raisedWeb, pods(db, db)), spread(db, 2), "warning Deployment shop/db"},
	{finding.DrainedTogether, "not a Job", then(raisedWeb, spread(replica{app: "db", owner: ofJob, spec: "restartPolicy: Never"}, 2)), spread(db, 2), "warning Deployment shop/db"},
	{finding.DrainedTogether, "a tight PDB", then(webOf(8), atATime("5"), spread(db, 6), budgetOfSix(2)), budgetOfSix(1), "warning budget shop/db"},
	{finding.DrainedTogether, "many rounds", then(webOf(8), atATime("4"), spread(db, 6), budgetOfSix(1)), atATime("5"), "warning budget shop/db"},
}

func TestTheSuggestionHasTheSavingAndWhatItPutsAtRisk(t *testing.T) {
	w := newWorld(t)
	then(webOf(40), spread(db, 3))(w)
	result, err := w.run(t)
	fake.Must(t, err)

	faster := newWorld(t)
	then(webOf(40), atATime("25%"))(faster)
	_, err = faster.run(t)
	fake.Must(t, err)

	saving := fmt.Sprintf("save roughly %.0f of %.0f minutes", (w.Plan.Takes() - faster.Plan.Takes()).Minutes(), w.Plan.Takes().Minutes())
	for _, want := range []string{saving, "minutes, but put at risk Deployment shop/db"} {
		if text := result.Findings.Error(); !strings.Contains(text, want) {
			t.Errorf("%q is missing from %s", want, text)
		}
	}
}
