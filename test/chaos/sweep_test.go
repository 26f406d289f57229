// Package chaos_test tries to break the promises: at every call, at random, and in the product's source.
package chaos_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/invoke"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/promise"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
)

// The last step of each is swept. Updates are short, so that most calls are changes.
var mainScenarios = map[string]string{
	"managed": `
images: {ami-00000032: 1.32, ami-00000033: 1.33}
launchTemplates: {own: {ImageId: ami-00000032}}
cluster: {version: 1.32, addons: {kube-proxy: {}}, nodegroups: {custom: {launchTemplate: own}}}
steps:
  - upgrade: {Version: "1.32"}
  - upgrade: {Version: "1.33", Fleet: {Name: prod}, Nodes: {Groups: [{Name: custom, ImageId: ami-00000033}]}}
    updates: [{of: "*", takes: 10s}]
    expect: {status: Complete, nodegroups: {custom: 1.33 rolled 1}}`,
	"max-unavailable": `
cluster: {version: 1.33, nodegroups: {a: {size: 2, version: 1.32, maxUnavailablePercentage: 10}, b: {size: 2, version: 1.32}}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.33", NodeRefresh: now, Nodes: {MaxUnavailable: 2}}
    updates: [{of: "*", takes: 10s}]
    expect: {status: Complete, nodegroups: {a: 1.33 rolled 1, b: 1.33 rolled 1}}`,
	"self-managed": `
cluster: {version: 1.33, access: true, scalingGroups: {web: {size: 2, max: 2, version: 1.32}}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.33", NodeRefresh: now}
    expect: {status: Complete, scalingGroups: {web: 1.33 size 2 max 2}}`,
	"blue-green": `
cluster: {version: 1.33, access: true, nodegroups: {a: {size: 1}, new: {size: 1}}, scalingGroups: {b: {size: 1, protected: true}}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.33", Nodes: {BlueGreen: [{Old: a, New: new}, {Old: b, New: new}]}}
    expect: {status: Complete, scalingGroups: {b: none size 0 max 0}}`,
	"downgrade": `
assume: [nodegroupsRollBack]
cluster: {version: 1.32}
upgraded: 1.33
addAddons: {kube-proxy: {}}
addNodegroups: {workers: {}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.32", OnLowerVersion: Downgrade}
    updates: [{of: "*", takes: 10s}]
    expect: {status: Complete, version: 1.32}`,
	// The bake is longer than the wait after a kill, which would otherwise hide a bake that was skipped.
	"gated": `
alarms: {errors: OK}
cluster: {version: 1.32, access: true, nodegroups: {a: {size: 1}}, scalingGroups: {web: {size: 2}}}
steps:
  - upgrade: {Version: "1.32"}
  - upgrade: {Version: "1.33", HealthGate: {Alarms: [errors], BakeMinutes: 4}, Nodes: {Surge: 1}}
    updates: [{of: "*", takes: 10s}]
    expect: {status: Complete, nodegroups: {a: 1.33 rolled 1}, scalingGroups: {web: 1.33 size 2}}`,
}

func frontEnds(t *testing.T) world.Config {
	return world.Config{
		Handler: built.Program(t, "cmd/registry-type"), Function: built.Program(t, "cmd/custom-resource"), CLI: built.Program(t, "cmd/eks-upgrade"), Pages: 100,
	}
}

func parse(t *testing.T, source string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// point is the nth call of a kind.
type point struct {
	call pattern.Words
	nth  int
}

// changingCalls plays a scenario undisturbed. Of the table's writes, which every poll makes, it
// keeps the first few, and those with which a wait begins or the run ends.
func changingCalls(t *testing.T, s *scenario.Scenario, options scenario.Options) (points []point) {
	p, err := s.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	last := len(s.Steps) - 1
	err = p.Steps(s.Steps[:last])
	from := len(p.Journal.Entries)
	if err = errors.Join(err, p.Step(s.Steps[last])); err != nil {
		t.Fatal(err)
	}
	const routine = 6
	turning := map[*journal.Invocation]bool{}
	for _, e := range journal.All[*journal.BusEvent](p.Journal.Entries[from:]) {
		turning[e.By] = turning[e.By] || slices.Contains([]string{"Upgrade Waiting", "Upgrade Approval Needed", finished}, e.DetailType)
	}
	seen := map[string]int{}
	for _, call := range journal.All[*journal.Call](p.Journal.Entries[from:]) {
		if call.By == nil {
			continue // A crash does not count a person's calls.
		}
		seen[call.Line()]++
		at := point{pattern.Words(call.Line()), seen[call.Line()]}
		if call.Writes && (!everyPoll(at.call) || at.nth <= routine || turning[call.By]) {
			points = append(points, at)
		}
	}
	if !slices.ContainsFunc(points, func(at point) bool { return !everyPoll(at.call) }) {
		t.Fatal("the scenario changes nothing, so there is nothing to sweep")
	}
	return points
}

func everyPoll(call pattern.Words) bool {
	return strings.HasPrefix(string(call), "dynamodb") || strings.HasPrefix(string(call), "sqs")
}

// cancel stands beside the kinds of crash.
const cancel invoke.CrashKind = "cancel"

// disturbed is the scenario with one thing going wrong at a point. After a cancel it is deployed again.
func disturbed(s scenario.Scenario, at point, kind invoke.CrashKind) *scenario.Scenario {
	last := len(s.Steps) - 1
	step, again := s.Steps[last], s.Steps[last]
	s.Steps = s.Steps[:last:last]
	if kind != cancel {
		step.Crashes = []scenario.Crash{{Call: at.call, Nth: at.nth, Kind: kind}}
		s.Steps = append(s.Steps, step)
		return &s
	}
	step.Updates = timesThatTriggersNeed(step)
	step.When = append(optional(step.When), scenario.Trigger{Line: at.call, Nth: at.nth, Cancel: true})
	step.Expect = scenario.Expect{Stack: "UPDATE_ROLLBACK_COMPLETE"}
	s.Steps = append(s.Steps, step)
	if len(again.When) > 0 {
		// The cancel may have come during a pause, which outlasts a run.
		s.Steps = append(s.Steps, scenario.Step{Outside: &scenario.Outside{Person: scenario.Person{Resume: true}}})
	}
	again.Updates = nil
	again.When = optional(again.When)
	s.Steps = append(s.Steps, again)
	return &s
}

// timesThatTriggersNeed is empty for a step without triggers, so that a cancel finds an update still running.
func timesThatTriggersNeed(step scenario.Step) (updates []scenario.Mishap) {
	if len(step.When) == 0 {
		return nil
	}
	for _, update := range step.Updates {
		update.Optional = true
		updates = append(updates, update)
	}
	return updates
}

// optional copies triggers for a step that does only a part of the work.
func optional(triggers []scenario.Trigger) (copies []scenario.Trigger) {
	for _, trigger := range triggers {
		trigger.Optional = true
		trigger.When = optional(trigger.When)
		copies = append(copies, trigger)
	}
	return copies
}

// play plays a scenario, and judges the health gate over all of it. Prepare is called before each step.
func play(s *scenario.Scenario, options scenario.Options, prepare func(p *scenario.Player, step int)) (story string, _ error) {
	var told strings.Builder
	options.Story = &told
	p, err := s.Start(options)
	if err != nil {
		return "", err
	}
	defer p.Close()
	for i, step := range s.Steps {
		prepare(p, i)
		if err = p.Step(step); err != nil {
			err = fmt.Errorf("step %d: %w", i+1, err)
			break
		}
	}
	return told.String(), errors.Join(err, checkGate(p))
}

func checkGate(p *scenario.Player) (err error) {
	for _, breach := range promise.CheckGate(p.Journal.Entries, p.Clock.Now()) {
		err = errors.Join(err, breach)
	}
	return err
}

type sweep func(t *testing.T, name string, s *scenario.Scenario, options scenario.Options, cases *tally)

// eachScenario runs a sweep for each of them through each front end, and prints how many cases ran.
func eachScenario(t *testing.T, title string, sources map[string]string, sweep sweep) {
	config := frontEnds(t)
	var total tally
	t.Cleanup(func() {
		fmt.Printf("%s: %d cases ran, and %d more never reached their call\n", title, total.ran.Load(), total.missed.Load())
		if err := total.enough(); err != nil {
			t.Error(err)
		}
	})
	for name, source := range sources {
		for _, frontEnd := range []scenario.FrontEnd{scenario.Registry, scenario.Custom} {
			if name == "gated" && frontEnd == scenario.Custom && !long.Wanted() {
				continue
			}
			t.Run(name+"/"+string(frontEnd), func(t *testing.T) {
				t.Parallel()
				s := parse(t, source)
				options := scenario.Options{Config: config, FrontEnd: frontEnd}
				options.Unsure = s.Variants()[0]
				cases := &tally{}
				t.Cleanup(func() {
					total.ran.Add(cases.ran.Load())
					total.missed.Add(cases.missed.Load())
					if cases.ran.Load() == 0 && cases.missed.Load() > 0 {
						t.Error("no case reached its call")
					}
				})
				sweep(t, name, s, options, cases)
			})
		}
	}
}

// sampled says whether the nth case runs without -long.
func sampled(name string, frontEnd scenario.FrontEnd, n int, at point, kind invoke.CrashKind) bool {
	const stride, waitingStride = 13, 61 // Coprime with the five kinds, so that each gets its share.
	if name == "gated" {
		// Its bakes make a case slow. These two are where the time of an update's end is easiest to lose.
		return at.call == "eks:UpdateClusterVersion shop" && (kind == invoke.KillAfter || kind == cancel)
	}
	if frontEnd == scenario.Custom {
		n += 3
	}
	if waitingScenarios[name] != "" {
		return n%waitingStride == 0
	}
	return n%stride == 0
}

func TestThePromisesHoldWhateverHappensAtAnyChangingCall(t *testing.T) {
	eachScenario(t, "crash sweep", mainScenarios, crashEverywhere)
}

func TestThePromisesHoldWhateverHappensAroundAWait(t *testing.T) {
	eachScenario(t, "crash sweep of waits", waitingScenarios, crashEverywhere)
}

func crashEverywhere(t *testing.T, name string, s *scenario.Scenario, options scenario.Options, cases *tally) {
	n := 0
	for _, at := range changingCalls(t, s, options) {
		for _, kind := range append(invoke.CrashKinds(), cancel) {
			n++
			if !long.Wanted() && !sampled(name, options.FrontEnd, n, at, kind) {
				continue
			}
			t.Run(fmt.Sprintf("%s %d/%s", at.call, at.nth, kind), func(t *testing.T) {
				t.Parallel()
				var told *journal.Journal
				story, err := play(disturbed(*s, at, kind), options, func(p *scenario.Player, _ int) { told = p.Journal })
				if err == nil {
					err = checkEvents(told.Entries)
				}
				if scenario.OnlyNoTrouble(err) {
					t.Log(err)
				}
				if failure := cases.count(err); failure != nil {
					t.Errorf("%s\n%v", story, failure)
				}
			})
		}
	}
}
