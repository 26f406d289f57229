// Package chaos_test tries to break the promises: at every call, at random, and in the product's source.
package chaos_test

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/invoke"
	"github.com/eks-upgrade/eks-upgrade/test/internal/journal"
	"github.com/eks-upgrade/eks-upgrade/test/internal/pattern"
	"github.com/eks-upgrade/eks-upgrade/test/internal/scenario"
	"github.com/eks-upgrade/eks-upgrade/test/internal/world"
)

var long = flag.Bool("long", false, "run every case, not a sample")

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
}

func frontEnds(t *testing.T) world.Config {
	return world.Config{Handler: built.Program(t, "cmd/registry-type"), Function: built.Program(t, "cmd/custom-resource"), Pages: 100}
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
// keeps those up to the first other change.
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
	seen := map[string]int{}
	for _, call := range journal.All[*journal.Call](p.Journal.Entries[from:]) {
		seen[call.Line()]++
		if everyPoll := strings.HasPrefix(call.Action, "dynamodb") || strings.HasPrefix(call.Action, "sqs"); call.Writes && (!everyPoll || seen[call.Line()] <= routine) {
			points = append(points, point{pattern.Words(call.Line()), seen[call.Line()]})
		}
	}
	return points
}

// disturbed is the scenario with one thing going wrong at a point. After a cancel it is deployed again.
func disturbed(s scenario.Scenario, at point, kind invoke.CrashKind) *scenario.Scenario {
	last := len(s.Steps) - 1
	step, again := s.Steps[last], s.Steps[last]
	s.Steps = s.Steps[:last:last]
	if kind != "cancel" {
		step.Crashes = []scenario.Crash{{Call: at.call, Nth: at.nth, Kind: kind}}
		s.Steps = append(s.Steps, step)
		return &s
	}
	step.When, step.Updates = []scenario.Trigger{{Line: at.call, Nth: at.nth, Cancel: true}}, nil
	step.Expect, again.Updates = scenario.Expect{Stack: "UPDATE_ROLLBACK_COMPLETE"}, nil
	s.Steps = append(s.Steps, step, again)
	return &s
}

func TestThePromisesHoldWhateverHappensAtAnyChangingCall(t *testing.T) {
	const sample = 7 // Coprime with the five kinds, so that each gets its share.
	config := frontEnds(t)
	var ran, missed atomic.Int32
	t.Cleanup(func() {
		fmt.Printf("crash sweep: %d cases ran, and %d more never reached their call\n", ran.Load(), missed.Load())
	})
	for name, source := range mainScenarios {
		s, n := parse(t, source), 0
		for _, frontEnd := range []scenario.FrontEnd{scenario.Registry, scenario.Custom} {
			options := scenario.Options{Config: config, FrontEnd: frontEnd}
			options.Unsure = s.Variants()[0]
			for _, at := range changingCalls(t, s, options) {
				for _, kind := range append(invoke.CrashKinds(), "cancel") {
					if n++; !*long && n%sample != 0 {
						continue
					}
					t.Run(fmt.Sprintf("%s/%s/%s %d/%s", name, frontEnd, at.call, at.nth, kind), func(t *testing.T) {
						t.Parallel()
						var story strings.Builder
						options := options
						options.Story = &story
						// A machine that stalls moves the handler's clock, and so how often a call is made.
						switch err := disturbed(*s, at, kind).Play(options); {
						case errors.Is(err, scenario.ErrNoTrouble):
							missed.Add(1)
						case err != nil:
							t.Errorf("%s\n%v", story.String(), err)
						default:
							ran.Add(1)
						}
					})
				}
			}
		}
	}
}
