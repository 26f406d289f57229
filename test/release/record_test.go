// Package release_test has the current build take over from each earlier release, using recordings of
// what that release wrote. docs/verification.md says how to record one.
package release_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/tape"
)

var (
	record = flag.String("record", "", "record the stories that this folder of testdata/releases lacks")
	commit = flag.String("commit", "", "the commit whose build is recorded")
)

const (
	releases = "../scenarios/testdata/releases"
	cluster  = "shop"
	// commandSpeed is how much faster than real time the clock runs while the CLI waits.
	commandSpeed = 100
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build gives the path of a program, by the name of its package under cmd.
type build func(name string) string

func currentBuild(t *testing.T) build {
	return func(name string) string { return built.Program(t, "cmd/"+name) }
}

// recording is one story, as one release played it through one front end.
type recording struct {
	story
	release  string
	frontEnd scenario.FrontEnd
}

func (r recording) String() string { return r.release + "/" + r.name + "/" + string(r.frontEnd) }

func (r recording) path(suffix string) string {
	return filepath.Join(releases, r.release, string(r.frontEnd)+"-"+r.name+suffix)
}

func (r recording) tapePath() string { return r.path(".jsonl") }

func (r recording) tablePath(m moment) string { return r.path("-" + m.Name + "-table.json") }

func (r recording) exists() bool {
	_, err := os.Stat(r.tapePath())
	return err == nil
}

func (r recording) tape(t *testing.T) tape.Tape {
	t.Helper()
	data, err := os.ReadFile(r.tapePath())
	must(t, err)
	recorded, err := tape.Decode(data)
	must(t, err)
	return recorded
}

func (r recording) table(t *testing.T, m moment) []byte {
	t.Helper()
	data, err := os.ReadFile(r.tablePath(m))
	must(t, err)
	return data
}

func possibleRecordings(release string) (all []recording) {
	for _, s := range stories {
		for _, frontEnd := range s.frontEnds {
			all = append(all, recording{s, release, frontEnd})
		}
	}
	return all
}

// recordings lists those of every release. A story may be newer than a release, but some release must have it.
func recordings(t *testing.T) (found []recording) {
	t.Helper()
	folders, err := os.ReadDir(releases)
	must(t, err)
	for _, r := range possibleRecordings("") {
		before := len(found)
		for _, folder := range folders {
			r.release = folder.Name()
			if r.exists() {
				found = append(found, r)
			}
		}
		if len(found) == before {
			t.Errorf("no release has a recording of %s through the front end %s", r.name, r.frontEnd)
		}
	}
	return found
}

// account is the world that a story is played in.
type account struct {
	*scenario.Player
	steps   []scenario.Step
	objects *objects
	log     strings.Builder
}

func (r recording) start(t *testing.T, programs build, lenient bool) *account {
	t.Helper()
	s, err := scenario.Parse([]byte(r.source))
	must(t, err)
	a := &account{steps: s.Steps}
	config := world.Config{
		Handler: programs("registry-type"), Function: programs("custom-resource"), Relay: programs("kube-relay"),
		Unsure: s.Variants()[0], Pages: 100,
	}
	a.Player, err = s.Start(scenario.Options{Config: config, FrontEnd: r.frontEnd, Story: &a.log, Verbose: true, Lenient: lenient})
	must(t, err)
	t.Cleanup(func() {
		a.Close()
		if t.Failed() {
			t.Log("\n" + a.log.String())
		}
	})
	a.objects = addObjects(a.World, r.objects)
	if r.prepare != nil {
		must(t, r.prepare(a.Player))
	}
	return a
}

// command runs the CLI, while time passes fast.
func (a *account) command(t *testing.T, programs build, line string) {
	t.Helper()
	cli := built.NewCLI(t, a.World)
	cli.Use(programs("eks-upgrade"))
	a.Clock.Speed = a.Hurry(commandSpeed)
	cli.Run(0, strings.Fields(line)...)
	a.Clock.Speed = nil
}

// play has one build play the whole story.
func (r recording) play(t *testing.T, programs build, moments ...tape.Moment) *tape.Recorder {
	t.Helper()
	a := r.start(t, programs, false)
	recorder := tape.Record(a.World, moments...)
	for i, step := range a.steps {
		recorder.Step = i
		must(t, a.Step(step))
	}
	for _, line := range r.commands {
		a.command(t, programs, line)
	}
	must(t, recorder.Err())
	return recorder
}

func TestRecord(t *testing.T) {
	if *record == "" || *commit == "" {
		t.Skip("it runs only with -record and -commit")
	}
	folder := built.Release(t, *commit)
	programs := func(name string) string { return filepath.Join(folder, name) }
	must(t, os.MkdirAll(filepath.Join(releases, *record), 0o755))
	for _, r := range possibleRecordings(*record) {
		if r.exists() {
			continue
		}
		t.Run(r.String(), func(t *testing.T) {
			var moments []tape.Moment
			for _, m := range r.moments {
				moments = append(moments, m.Moment)
			}
			recorder := r.play(t, programs, moments...)
			for _, m := range r.moments {
				must(t, os.WriteFile(r.tablePath(m), recorder.Tables[m.Name], 0o644))
			}
			data, err := recorder.Tape.Encode()
			must(t, err)
			must(t, os.WriteFile(r.tapePath(), data, 0o644))
		})
	}
	for _, o := range outputs {
		if _, err := os.Stat(o.path(*record)); err == nil {
			continue
		}
		t.Run("output/"+o.name, func(t *testing.T) {
			must(t, os.WriteFile(o.path(*record), []byte(o.run(t, programs)), 0o644))
		})
	}
}
