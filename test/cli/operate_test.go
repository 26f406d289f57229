package cli_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

// person runs the CLI while simulated time stands still. The output of a command that fails is its error.
type person func(args ...string) string

// after lets a person act once, a while after the journal gets a line.
func (a account) after(line pattern.Words, delay time.Duration, act func(person)) {
	done := false
	a.Journal.Watch(func(e journal.Entry) {
		if done || !line.Match(e.Line()) {
			return
		}
		done = true
		a.Clock.Go(func(p *clock.Process) {
			p.Sleep(delay)
			act(func(args ...string) string {
				output, err := a.RunCLI(p, args...)
				if err != nil {
					return err.Error()
				}
				return string(output)
			})
		})
	})
}

func (a account) play(t *testing.T, step string) {
	t.Helper()
	a.Clock.Speed = nil
	parsed, err := scenario.ParseStep(step)
	must(t, err)
	must(t, a.Step(parsed))
}

// This is the change that docs/production.md tells of.
func TestAChangeFromPlanToHistory(t *testing.T) {
	const (
		settings = `Schedule: {TimeZone: Europe/Berlin, Windows: [{Days: [Mon], Start: "11:30", Hours: 4}]}, Approvals: [Nodes], Nodes: {Surge: 1}`
		hostile  = "<img src=x> | @all \x1b[2J errors"
	)
	a := start(t, `
cluster: {version: 1.32, access: true, nodegroups: {system: {size: 1}}, scalingGroups: {web: {size: 3}}}
steps: [{upgrade: {Version: "1.32", `+settings+`}}]`)
	a.Clock.Speed = a.Hurry(1)
	contains(t, a.run(0, "plan --stack shop --version 1.33").Stdout, "start on Mon 2026-06-01 11:30 CEST*[Schedule]", "phase Nodes*[Approval]")

	a.after("event Upgrade Waiting *schedule*", time.Minute, func(run person) {
		contains(t, run("status"), "scheduled*step 1 of 3, 0 of 4 nodes, roughly 31 min left*Mon 2026-06-01 11:30 CEST", "Still behind*control plane shop")
		contains(t, run("approve", "-c", "shop", "-y"), "no run of cluster shop waits")
		contains(t, run("approve", "-c", "shop", "-y", "--phase", "control-plane"), "no run of cluster shop waits")
	})
	a.after("event Upgrade Approval Needed", time.Minute, func(run person) {
		status := run("status", "-c", "shop")
		contains(t, status, "needs approval*step 2 of 3")
		planID := strings.TrimPrefix(regexp.MustCompile(`--plan \w+`).FindString(status), "--plan ")
		contains(t, run("approve", "-c", "shop", "-y", "--plan", "0badf00d"), "the plan to approve is "+planID)
		contains(t, run("approve", "-c", "shop"), "node group system*Auto Scaling group web*nothing was changed")
		contains(t, run("approve", "-c", "shop", "-y", "--plan", planID, "--reason", "CHG-1234"), "Findings*Approved Nodes")
		a.Journal.Add(journal.Approval{Cluster: "shop", Phases: []string{"Nodes"}})
	})
	a.after("instance web", 0, func(run person) {
		contains(t, run("pause", "-c", "shop", "--reason", hostile), "is paused*still ends at 2026-06-01T21:*no step start after 2026-06-01T13:30:00Z")
		a.Journal.Add(journal.Pause{Cluster: "shop"})
	})
	a.after("paused", 10*time.Minute, func(run person) {
		contains(t, run("pause", "-c", "shop", "--reason", "another"), "already paused*errors")
		contains(t, run("status"), "paused*step 3 of 3, 2 of 4 nodes", "Cluster shop was paused by arn:aws:iam::*:user/simulated")
		contains(t, run("plan", "-c", "shop", "--version", "1.33"), "it was paused*resume --cluster shop")
		contains(t, run("history", "-c", "shop"), "upgrade from 1.32 to 1.33  running")
		contains(t, run("resume", "-c", "shop", "--reason", "unrelated"), "is resumed")
		a.Journal.Add(journal.Resume{Cluster: "shop"})
	})
	a.play(t, `{upgrade: {Version: "1.33", `+settings+`}, updates: [{of: "*", takes: 1m}], expect: {status: Complete, saw: [approved, paused, resumed]}}`)

	text := a.run(0, "history -c shop latest").Stdout
	t.Log(text)
	contains(t, text, "upgrade from 1.32 to 1.33, succeeded\nAsked for by resource Upgrade of stack shop*Findings*Steps*node group system*Timeline*"+
		"started*checked*waiting*checked*step started*control plane shop*step finished*after 1 min*approval needed*approved*user/simulated: CHG-1234*"+
		"paused*errors*resumed*unrelated*checked*finished*Complete")
	if replaced := strings.Count(text, "node replaced"); replaced != 4 || strings.Contains(text, "\x1b") {
		t.Errorf("%d nodes were replaced, or the terminal gets an escape:\n%q", replaced, text)
	}
	markdown := a.run(0, "history -c shop latest -o markdown").Stdout
	contains(t, markdown, "### Cluster shop", `| paused | by *\<img src=x\> \| @&#8203;all`)
}

func TestHistoryListsEveryRunWithItsOutcomeAndCause(t *testing.T) {
	a := start(t, `
cluster: {version: 1.32, nodegroups: {apps: {size: 1}}}
steps:
  - upgrade: {Version: "1.32"}
  - outside: {publishImages: [1.32]}
  - upgrade: {Version: "1.32", NodeRefresh: june, Preflight: {Waive: [BarePod]}}
    updates: [{of: nodegroup apps, fail: NodeCreationFailure, takes: 1m}]
    expect: {stack: UPDATE_ROLLBACK_COMPLETE}`)
	contains(t, a.run(0, "status").Stdout, "failed*step 1 of 1*NodeCreationFailure", "Still behind in cluster shop: node group apps")
	contains(t, a.run(0, "history -c shop latest").Stdout, "node refresh, failed", "Waivers: BarePod")

	a.run(0, "apply -y -c shop --version 1.32 --node-refresh june --poll 50ms")
	if status := a.run(0, "status").Stdout; strings.Contains(status, "failed") {
		t.Errorf("after a person has made the patch:\n%s", status)
	}
	a.play(t, `{upgrade: {Version: "1.99"}, expect: {stack: UPDATE_ROLLBACK_COMPLETE}}`)
	a.play(t, `{upgrade: {Version: "1.33"}, updates: [{of: "*", takes: 1m}], when: [{line: control-plane, cancel: true}], expect: {stack: UPDATE_ROLLBACK_COMPLETE}}`)

	var listed struct {
		Runs []struct{ ID, By, Outcome, Cause string }
	}
	must(t, json.Unmarshal([]byte(a.run(0, "history -c shop -o json").Stdout), &listed))
	var lines []string
	for _, r := range listed.Runs {
		lines = append(lines, fmt.Sprintf("%s by %s: %s", r.Outcome, r.By, r.Cause))
	}
	want := []string{"stopped by *stack shop: *cancelled*", "failed by *VersionNotOffered*", "succeeded by *user/simulated with the CLI: *", "failed by *NodeCreationFailure*"}
	if !slices.EqualFunc(want, lines, pattern.Glob) {
		t.Fatalf("the runs are:\n%s", strings.Join(lines, "\n"))
	}
	refused := strings.ToLower(listed.Runs[1].ID[:8])
	contains(t, a.run(0, "history -c shop -o json "+refused).Stdout, `"findings":[{"code":"VersionNotOffered"`, `"event":"failed"`)
	contains(t, a.run(0, "history -c shop -o markdown").Stdout, "| Run | Started (UTC) |*| stopped |")
	contains(t, a.run(2, "history -c shop 0").Stderr, "0 runs of cluster shop match")

	a.play(t, "delete: true")
	contains(t, a.run(0, "history -c shop").Stdout, "stopped*failed*succeeded*failed")
}

func TestApplyObeysTheStacksScheduleUnlessToldOtherwise(t *testing.T) {
	a := start(t, `
cluster: {version: 1.32}
steps: [{upgrade: {Version: "1.32", Schedule: {Freezes: [{From: "2026-05-01", To: "2026-12-31"}]}}}]`)
	const apply = "apply -y -c shop --version 1.33 --poll 50ms"
	for _, source := range []string{"", " --stack shop"} {
		contains(t, a.run(3, apply+source).Stdout, "Fri 2027-01-01 00:00 UTC*[Schedule]")
	}
	a.Gateway.Inject(&gateway.Fault{Rule: pattern.Rule{Words: "dynamodb:GetItem", Nth: 1, Times: 3}, Kind: gateway.Unavailable})
	contains(t, a.run(1, apply).Stderr, "cannot tell whether cluster shop has a schedule")
	if version := a.Snapshot("shop").Version; version != 32 {
		t.Fatalf("the cluster runs %s", version)
	}
	if plan := a.run(0, "plan --stack shop --version 1.33 --ignore-schedule").Stdout; strings.Contains(plan, "[Schedule]") {
		t.Errorf("the template's schedule is not ignored:\n%s", plan)
	}
	contains(t, a.run(0, apply+" --ignore-schedule").Stdout, "this plan ignores its Schedule", "finished*control plane")
}

func TestSteeringRefusesWhatWouldNotWork(t *testing.T) {
	a := start(t, "cluster: {version: 1.32}")
	for args, want := range map[string]string{
		"pause":                     "give --cluster",
		"pause -c shpo":             "there is no cluster shpo",
		"pause -c shop#x":           "ClusterName cannot be",
		"resume":                    "cluster fleet",
		"resume -c shop --fleet f":  "none of the others",
		"approve -c shop --phase x": "--phase cannot be",
		"pause -c shop --reason " + strings.Repeat("x", 201): "longer than 200",
	} {
		contains(t, a.run(2, args).Stderr, want)
	}
	contains(t, a.run(0, "resume -c shop").Stdout, "was not paused")
	contains(t, a.run(0, "history -c shop").Stdout, "No run")

	a.DynamoDB.DeleteTable("eks-upgrade")
	contains(t, a.run(1, "pause -c shop").Stderr, "provider stack")
	contains(t, a.run(2, "apply -y -c shop --version 1.33 --set Approvals=[ControlPlane]").Stderr, "no table eks-upgrade")
}
