package world

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
)

// ErrRefused is a run of the CLI that exited with a code other than zero.
var ErrRefused = errors.New("it was refused")

// RunCLI runs eks-upgrade as the administrator, and returns its output. It starts when no invocation
// is under way, and time stands still until it ends, so it races with nothing. No fault strikes it,
// so its exit code tells what was stored.
func (w *World) RunCLI(p *clock.Process, args ...string) (output []byte, err error) {
	if w.cli == "" {
		return nil, errors.New("this needs the eks-upgrade binary: give its path with --cli")
	}
	p.Until(func() bool { return w.Runner.Running == 0 })
	var complaints bytes.Buffer
	p.StopTime(func() {
		command := exec.Command(w.cli, args...)
		command.Env = w.administrator(&gateway.Caller{NoFaults: true})
		command.Stderr = &complaints
		output, err = command.Output()
	})
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil, fmt.Errorf("eks-upgrade %s: %w: %s%s", strings.Join(args, " "), ErrRefused, output, bytes.TrimSpace(complaints.Bytes()))
	}
	return output, err
}
