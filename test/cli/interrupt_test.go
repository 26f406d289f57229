package cli_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

const (
	laggingGroup = "cluster: {version: 1.33, access: true, scalingGroups: {web: {size: 4, max: 4, version: 1.32}}}"
	rollGroup    = "apply -y -c shop --version 1.33 --poll 50ms --set Nodes.Surge=3"
	surged       = pattern.Words("scaling-group web size 7")
)

// fromSurge calls f for each entry of the journal from the surge on. The call that
// caused the entry gets its answer only after f has returned.
func (a account) fromSurge(f func(journal.Entry)) {
	reached := false
	a.Journal.Watch(func(e journal.Entry) {
		reached = reached || surged.Match(e.Line())
		if reached {
			f(e)
		}
	})
}

// launch starts a command under the clock's lock, so that the journal's watchers may use its process.
func (a account) launch(cmd *exec.Cmd) (err error) {
	a.Clock.Do(func() { err = cmd.Start() })
	return err
}

func (a account) setSpeed(speed float64) {
	a.Clock.Do(func() { a.Clock.Speed = a.Hurry(speed) })
}

// slowDownAtSurge keeps the run from ending or expiring before the test's next command. Time must
// not run fast before the surge either: at 400, a run expires during one slow invocation.
func (a account) slowDownAtSurge() {
	a.setSpeed(15)
	slowDown := sync.OnceFunc(func() { a.Clock.Speed = a.Hurry(1) })
	a.fromSurge(func(journal.Entry) { slowDown() })
}

func (a account) expectUndone(t *testing.T) {
	t.Helper()
	g := a.Snapshot("shop").ScalingGroups["web"]
	marks := a.Kubernetes.Marks("shop")
	if g.Desired != 4 || g.Max != 4 || len(g.Marks)+len(marks) > 0 {
		t.Errorf("the group is %+v, and nodes have %v", g, marks)
	}
}

func TestAHangUpUndoesThoughTheTerminalIsGone(t *testing.T) {
	// If the tests run under nohup, apply would inherit that. It does not inherit a signal that is caught.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)

	a := start(t, laggingGroup)
	terminal, output, err := os.Pipe()
	must(t, err)
	defer output.Close()
	apply := a.Command(strings.Fields(rollGroup)...)
	apply.Stdout = output
	apply.Stderr = output
	go func() { _, _ = io.Copy(io.Discard, terminal) }()

	// Both the terminal and the shell send the signal, so it comes more than once.
	a.fromSurge(func(e journal.Entry) {
		if _, isCall := e.(*journal.Call); isCall {
			_ = terminal.Close()
			_ = apply.Process.Signal(syscall.SIGHUP)
		}
	})
	must(t, a.Serve(func() error {
		if err := a.launch(apply); err != nil {
			return err
		}
		_ = apply.Wait() // The exit code is checked below.
		return nil
	}))
	if code := apply.ProcessState.ExitCode(); code != 130 {
		t.Errorf("apply ended with %s", apply.ProcessState)
	}
	a.expectUndone(t)
}

func TestApplyUnderNohupOutlivesAHangUp(t *testing.T) {
	a := start(t, laggingGroup)
	direct := a.Command(strings.Fields(rollGroup)...)
	apply := exec.Command("nohup", direct.Args...)
	apply.Env = direct.Env
	a.fromSurge(func(journal.Entry) { _ = apply.Process.Signal(syscall.SIGHUP) })
	must(t, a.Serve(func() error {
		if err := a.launch(apply); err != nil {
			return err
		}
		return apply.Wait()
	}))
	contains(t, a.Snapshot("shop").ScalingGroups["web"].Line(), "1.33 size 4 max 4")
}

func TestCleanupLeavesALiveApplyAlone(t *testing.T) {
	a := start(t, laggingGroup)
	a.slowDownAtSurge()
	rolling := make(chan struct{})
	announce := sync.OnceFunc(func() { close(rolling) })
	a.fromSurge(func(journal.Entry) { announce() })

	apply := a.Command(strings.Fields(rollGroup)...)
	cleanup := a.Command("cleanup", "-c", "shop")
	var applied strings.Builder
	apply.Stdout = &applied
	apply.Stderr = &applied
	var refusal []byte
	err := a.Serve(func() error {
		if err := a.launch(apply); err != nil {
			return err
		}
		ended := make(chan error, 1)
		go func() { ended <- apply.Wait() }()
		select {
		case <-rolling:
		case err := <-ended:
			return err
		}
		refusal, _ = cleanup.CombinedOutput() // The exit code is checked below.
		a.setSpeed(400)
		return <-ended
	})
	if code := cleanup.ProcessState.ExitCode(); err != nil || code != 4 {
		t.Fatalf("cleanup ended with %d:\n%s\napply ended with %v:\n%s", code, refusal, err, &applied)
	}
	contains(t, string(refusal), "apply", "cluster shop", "eks-upgrade status")
	contains(t, a.Snapshot("shop").ScalingGroups["web"].Line(), "1.33 size 4 max 4")
}

func TestCleanupWaitsOutAKilledApply(t *testing.T) {
	a := start(t, laggingGroup)
	apply := a.Command(strings.Fields(rollGroup)...)
	a.slowDownAtSurge()
	a.fromSurge(func(journal.Entry) { _ = apply.Process.Kill() })

	cleanup := a.Command("cleanup", "-c", "shop")
	cleanup.Stderr = os.Stderr
	stdout, err := cleanup.StdoutPipe()
	must(t, err)
	var printed string
	must(t, a.Serve(func() error {
		if err := a.launch(apply); err != nil {
			return err
		}
		_ = apply.Wait() // It is killed.
		if err := cleanup.Start(); err != nil {
			return err
		}
		lines := bufio.NewScanner(stdout)
		for lines.Scan() {
			printed += lines.Text() + "\n"
			a.setSpeed(400)
		}
		return cleanup.Wait()
	}))
	contains(t, printed, "waiting*apply*expire*done")
	a.expectUndone(t)
}

func TestADeleteWaitsForAKilledApplyToExpireAndUndoesIt(t *testing.T) {
	a := start(t, laggingGroup+"\nsteps: [upgrade: {Version: '1.33'}]")
	apply := a.Command(strings.Fields(rollGroup)...)
	a.slowDownAtSurge()
	a.fromSurge(func(journal.Entry) { _ = apply.Process.Kill() })
	must(t, a.Serve(func() error {
		if err := a.launch(apply); err != nil {
			return err
		}
		_ = apply.Wait() // It is killed.
		return nil
	}))

	a.Clock.Speed = nil
	step, err := scenario.ParseStep("{delete: true, expect: {within: 10m}}")
	must(t, err)
	must(t, a.Step(step))
	a.expectUndone(t)
}
