package release_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/internal/tape"
)

// takeover is a story in which a recording stands in for its release up to a moment.
// Every step is judged by the promises, across both builds.
type takeover struct {
	*account
	recording recording
	moment    moment
	replay    *tape.Replay
	// current records what the current build writes, from the moment on.
	current *tape.Recorder
}

func eachMoment(t *testing.T, test func(*testing.T, recording, moment)) {
	for _, r := range recordings(t) {
		for _, m := range r.moments {
			if r.frontEnd != r.frontEnds[0] && !m.everyFrontEnd && !long.Wanted() {
				continue
			}
			t.Run(r.String()+"/"+m.Name, func(t *testing.T) {
				t.Parallel()
				test(t, r, m)
			})
		}
	}
}

// A replay makes no call that fails, so some of a story's trouble does not come.
func newTakeover(t *testing.T, r recording, m moment) *takeover {
	o := &takeover{account: r.start(t, currentBuild(t), true), recording: r, moment: m}
	var err error
	o.replay, err = tape.Play(o.World, r.tape(t), m.Name, r.table(t, m))
	must(t, err)
	o.replay.Arrived = func() { o.current = tape.Record(o.World) }
	if m.breaks != nil {
		o.stepOfMoment(t).Expect.Breaks = m.breaks
	}
	return o
}

func (o *takeover) stepOfMoment(t *testing.T) *scenario.Step {
	return &o.steps[o.recording.tape(t).From(o.moment.Name)[0].Step]
}

// playToMoment plays the steps up to the end of the one with the moment, and returns the later ones.
func (o *takeover) playToMoment(t *testing.T) (later []scenario.Step) {
	t.Helper()
	for i, step := range o.steps {
		err := o.Step(step)
		must(t, o.replay.Err())
		must(t, err)
		if o.replay.Done() {
			return o.steps[i+1:]
		}
	}
	t.Fatal("the moment never came")
	return nil
}

// replayCommands plays what the release's CLI did, and waits until its run counts as dead.
func (o *takeover) replayCommands(t *testing.T) {
	t.Helper()
	must(t, o.Steps(o.steps))
	must(t, o.Run(func(p *clock.Process) error {
		err := o.replay.Commands(p)
		p.Sleep(6 * time.Minute)
		return err
	}))
}

func TestTheCurrentBuildFinishesWhatAReleaseBegan(t *testing.T) {
	eachMoment(t, func(t *testing.T, r recording, m moment) {
		o := newTakeover(t, r, m)
		if len(r.commands) > 0 {
			o.replayCommands(t)
			o.command(t, currentBuild(t), r.commands[len(r.commands)-1])
			o.checkFinishedCommand(t)
			return
		}
		later := o.playToMoment(t)
		o.checkToken(t)
		o.checkSameRun(t)
		must(t, o.Steps(later))
		o.checkObjects(t)
		o.checkRequests(t)
	})
}

func TestTheCurrentBuildUndoesWhatAReleaseBegan(t *testing.T) {
	eachMoment(t, func(t *testing.T, r recording, m moment) {
		switch {
		case m.undo == rollsBackAnyway:
			t.Skip("finishing this story covers it")
		case len(r.commands) > 0:
			o := newTakeover(t, r, m)
			o.replayCommands(t)
			before := o.Snapshot(cluster).ScalingGroups["web"]
			o.command(t, currentBuild(t), "cleanup --cluster "+cluster)
			o.checkNothingLeft(t)
			if after := o.Snapshot(cluster).ScalingGroups["web"]; after.Lowest != before.Lowest {
				t.Errorf("cleanup took the group from %s to %s", before.Line(), after.Line())
			}
		case m.undo != "":
			o := newTakeover(t, r, m)
			o.playToMoment(t)
			step, err := scenario.ParseStep(m.undo)
			must(t, err)
			must(t, o.Step(step))
			o.checkNothingLeft(t)
		default:
			o := newTakeover(t, r, m)
			o.cancelAtMoment(t)
			o.playToMoment(t)
			o.checkObjects(t)
		}
	})
}

// cancelAtMoment has the update cancelled as the current build takes over, and the moment's step expect the rollback.
func (o *takeover) cancelAtMoment(t *testing.T) {
	step := o.stepOfMoment(t)
	step.Expect = scenario.Expect{Stack: "UPDATE_ROLLBACK_COMPLETE"}
	step.DisableRollback = false
	o.replay.Arrived = func() { o.Journal.Add(journal.Note("takeover")) }
	step.When = append(step.When, scenario.Trigger{Line: "takeover", Cancel: true})
}

// checkToken is for a release that died as it made a call, which may have reached AWS all the same.
func (o *takeover) checkToken(t *testing.T) {
	t.Helper()
	if o.moment.Before == "" {
		return
	}
	recorded := firstCall(o.recording.tape(t).From(o.moment.Name), o.moment.Before)
	switch repeated := firstCall(o.current.Tape, o.moment.Before); {
	case repeated == nil:
		t.Errorf("%s was not called again", o.moment.Before)
	case repeated.Token() != recorded.Token():
		t.Errorf("the token of %s is %q, and the release's was %q", o.moment.Before, repeated.Token(), recorded.Token())
	}
}

var openRun = regexp.MustCompile(`"run":\{"id":"(\w+)"[^|]*?"status":"(running|handed over)"`)

// checkSameRun shows that the run went on, and no other was begun in its place.
func (o *takeover) checkSameRun(t *testing.T) {
	t.Helper()
	recorded := openRun.FindStringSubmatch(states(t, o.recording.table(t, o.moment))["cluster#"+cluster])
	if recorded == nil {
		return
	}
	if now := o.states(t)["cluster#"+cluster]; !strings.Contains(now, `"id":"`+recorded[1]+`"`) {
		t.Errorf("the release's run %s is no longer the recorded one: %s", recorded[1], now)
	}
}

// checkRequests shows that both builds keep a custom resource's request under the same key.
func (o *takeover) checkRequests(t *testing.T) {
	t.Helper()
	keys := tape.RequestKeys(o.World)
	if len(keys) == 0 {
		return
	}
	if last := o.states(t)[keys[len(keys)-1]]; !strings.Contains(last, `"answered":true`) {
		t.Errorf("the last request's item is %q", last)
	}
}

func (o *takeover) checkObjects(t *testing.T) {
	t.Helper()
	if left := o.objects.left(); len(left) > 0 {
		t.Errorf("these changes are left: %q", left)
	}
}

func (o *takeover) checkNothingLeft(t *testing.T) {
	t.Helper()
	o.checkObjects(t)
	if marks := o.Kubernetes.Marks(cluster); len(marks) > 0 {
		t.Errorf("these changes are left: %q", marks)
	}
	for name, g := range o.Snapshot(cluster).ScalingGroups {
		if len(g.Marks) > 0 || g.Added != 0 || g.Lifted != 0 {
			t.Errorf("group %s is left as %+v", name, g)
		}
	}
}

func (o *takeover) checkFinishedCommand(t *testing.T) {
	t.Helper()
	if strings.HasPrefix(o.recording.commands[0], "drain") {
		if o.Scaling.Group("web").Open() {
			t.Error("a drained node takes pods")
		}
		return
	}
	o.checkNothingLeft(t)
	o.checkSameRun(t)
	if now := o.Snapshot(cluster); now.ScalingGroups["web"].Lowest != now.Version {
		t.Errorf("the group is %s", now.ScalingGroups["web"].Line())
	}
}

func (a *account) states(t *testing.T) map[string]string {
	t.Helper()
	table, err := a.DynamoDB.Export(tape.Table)
	must(t, err)
	return states(t, table)
}

// states gives the JSON of each of a table's items, by key.
func states(t *testing.T, table []byte) map[string]string {
	t.Helper()
	var items map[string]struct{ State struct{ S string } }
	must(t, json.Unmarshal(table, &items))
	byKey := map[string]string{}
	for key, item := range items {
		byKey[key] = item.State.S
	}
	return byKey
}
