package built

import (
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// CLI is the built eks-upgrade, as an administrator of a simulated account.
type CLI struct {
	Env []string
	// Stdin is what the next run reads.
	Stdin string
	// During, if set, runs beside the next run, once that has started.
	During func(*exec.Cmd)

	t      testing.TB
	world  *world.World
	binary string
}

// Result is how a run ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// NewCLI builds the program.
func NewCLI(t testing.TB, w *world.World) *CLI {
	return &CLI{t: t, world: w, binary: Program(t, "cmd/eks-upgrade"), Env: w.User()}
}

// Command prepares a run, for a caller that moves time itself.
func (c *CLI) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(c.binary, args...)
	cmd.Env = c.Env
	return cmd
}

// Run runs the program while simulated time passes, and ends the test unless it exits with the code.
func (c *CLI) Run(code int, args ...string) Result {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd, during := c.Command(args...), c.During
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Stdin), &stdout, &stderr
	c.Stdin, c.During = "", nil
	err := c.world.Serve(func() error {
		if err := cmd.Start(); err != nil {
			return err
		}
		if during != nil {
			during(cmd)
		}
		return cmd.Wait()
	})
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		c.t.Fatal(err)
	}
	r := Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	if r.Code != code {
		c.t.Fatalf("eks-upgrade %s: exit code %d, not %d\n%s%s", strings.Join(args, " "), r.Code, code, r.Stdout, r.Stderr)
	}
	return r
}

// NewSimulator is as [NewCLI], for the commands of eks-upgrade-sim that call AWS.
func NewSimulator(t testing.TB, w *world.World) *CLI {
	return &CLI{t: t, world: w, binary: Program(t, "cmd/eks-upgrade-sim"), Env: w.User()}
}
