package chaos_test

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/invoke"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lambda"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
)

// lastRelease is the commit whose build begins each run.
const lastRelease = "63e4186"

// swap runs the release's programs in place of the current ones, until a call has been made.
type swap struct {
	folder string
	// older has the release's twin of each function.
	older map[*lambda.Function]*lambda.Function
	call  pattern.Rule
	// latest is the last invocation. A call that is killed before it arrives is not in the journal.
	latest *journal.Invocation
}

func (s *swap) choose(f *lambda.Function) invoke.Invoker {
	if s.done() {
		return f
	}
	if s.older[f] == nil {
		s.older[f] = &lambda.Function{Path: filepath.Join(s.folder, filepath.Base(f.Path)), Env: f.Env, OwnKeys: f.OwnKeys}
	}
	return s.older[f]
}

func (s *swap) done() bool { return s.call.Hits > 0 || (s.latest != nil && s.latest.Killed) }

func (s *swap) watch(e journal.Entry) {
	if s.done() {
		return
	}
	if invocation, ok := e.(*journal.Invocation); ok {
		s.latest = invocation
	}
	s.call.Strikes(e.Line())
}

func (s *swap) close() {
	for _, f := range s.older {
		f.Close()
	}
}

// swapped is the scenario in which the release's invocation ends by itself or by a kill, and the update goes on or is cancelled.
func swapped(s *scenario.Scenario, at point, kill invoke.CrashKind, cancelled bool) *scenario.Scenario {
	last := len(s.Steps) - 1
	kind := kill
	if cancelled {
		kind = cancel
	}
	changed := disturbed(*s, at, kind)
	changed.Steps[last].Crashes = nil
	if kill != "" {
		changed.Steps[last].Crashes = []scenario.Crash{{Call: at.call, Nth: at.nth, Kind: kill}}
	}
	return changed
}

func TestTheCurrentBuildTakesOverFromTheLastReleaseAtAnyChangingCall(t *testing.T) {
	if !long.Wanted() {
		t.Skip("it builds an earlier commit; run `make test-long`")
	}
	folder := built.Release(t, lastRelease)
	known := maps.Clone(mainScenarios)
	delete(known, "max-unavailable") // That release has no such property.
	eachScenario(t, "takeover from "+lastRelease, known, func(t *testing.T, name string, s *scenario.Scenario, options scenario.Options, cases *tally) {
		older := options
		older.Handler = filepath.Join(folder, "registry-type")
		older.Function = filepath.Join(folder, "custom-resource")
		for _, at := range changingCalls(t, s, older) {
			// The gated scenario is slow, and adds only the time of each change that a bake follows.
			startsABake := strings.HasPrefix(string(at.call), "eks:Update") || strings.HasPrefix(string(at.call), "autoscaling:Terminate")
			if name == "gated" && !startsABake {
				continue
			}
			for ending, c := range map[string]struct {
				kill      invoke.CrashKind
				cancelled bool
			}{
				"finish":             {},
				"cancel":             {cancelled: true},
				"kill-before finish": {kill: invoke.KillBefore},
				"kill-after finish":  {kill: invoke.KillAfter},
				"kill-after cancel":  {kill: invoke.KillAfter, cancelled: true},
			} {
				t.Run(fmt.Sprintf("%s %d/%s", at.call, at.nth, ending), func(t *testing.T) {
					t.Parallel()
					builds := &swap{folder: folder, older: map[*lambda.Function]*lambda.Function{}, call: pattern.Rule{Words: at.call, Nth: at.nth}}
					defer builds.close()
					story, err := play(swapped(s, at, c.kill, c.cancelled), options, func(p *scenario.Player, step int) {
						p.Runner.Instead = builds.choose
						if step == len(s.Steps)-1 {
							p.Journal.Watch(builds.watch)
						}
					})
					if !builds.done() {
						err = errors.Join(err, scenario.ErrNoTrouble)
					}
					if failure := cases.count(err); failure != nil {
						t.Errorf("%s\n%v", story, failure)
					}
				})
			}
		}
	})
}
