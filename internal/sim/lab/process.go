package lab

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

var errPortTaken = errors.New("a port was taken")

// processGroup is a set of programs and a scratch directory that cannot outlive
// this process. A shell leads the group and waits on a pipe that only we hold;
// however we end, the kernel closes the pipe and the shell kills the group.
// Unlike a parent-death signal, this also works on macOS.
type processGroup struct {
	dir      string
	env      []string
	watchdog *exec.Cmd
	lifeline io.Closer
	members  []*os.Process
	running  sync.WaitGroup

	mu     sync.Mutex
	exited error
}

// newProcessGroup starts an empty group. Its programs get only env, so that the
// developer's kubeconfig, proxy and credentials cannot reach them.
func newProcessGroup(env ...string) (*processGroup, error) {
	dir, err := os.MkdirTemp("", "eks-upgrade-lab-")
	if err != nil {
		return nil, err
	}
	watchdog := exec.Command("sh", "-c", `read -r _; rm -rf "$0"; kill -s KILL 0`, dir)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the watchdog: %w", err), os.Remove(dir))
	}
	return &processGroup{dir: dir, env: append(env, "HOME="+dir), watchdog: watchdog, lifeline: lifeline}, nil
}

func (g *processGroup) path(name string) string {
	return filepath.Join(g.dir, name)
}

// enrol makes a command that has not started yet die with the group.
func (g *processGroup) enrol(cmd *exec.Cmd) {
	cmd.Env = slices.Clone(g.env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watchdog.Process.Pid}
}

// start runs a program that is expected to last until stop.
func (g *processGroup) start(program string, args ...string) error {
	name := filepath.Base(program)
	log, err := os.Create(g.path(name + ".log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = g.dir, log, log
	g.enrol(cmd)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	g.members = append(g.members, cmd.Process)
	g.running.Go(func() {
		_ = cmd.Wait() // Any exit is a failure, and ProcessState describes it.
		ending := logEnding(log.Name())
		err := fmt.Errorf("%s ended (%s):\n%s", name, cmd.ProcessState, ending)
		if bytes.Contains(ending, []byte("address already in use")) {
			err = fmt.Errorf("%w: %w", errPortTaken, err)
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.exited == nil {
			g.exited = err
		}
	})
	return nil
}

// failure describes the first program that ended, if any has.
func (g *processGroup) failure() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.exited
}

// stop kills the programs, which hold nothing worth a graceful shutdown, and
// then lets the watchdog remove the directory.
func (g *processGroup) stop() {
	for _, member := range g.members {
		_ = member.Kill() // Fails only if it has ended already.
	}
	g.running.Wait()
	_ = g.lifeline.Close()
	_ = g.watchdog.Wait() // It ends by its own signal.
}

func logEnding(path string) []byte {
	const size = 3000
	log, err := os.ReadFile(path)
	if err != nil {
		return []byte(err.Error())
	}
	return log[max(0, len(log)-size):]
}
