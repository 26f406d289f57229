// Package lambda runs a built function as Lambda does: as a process that fetches its events from
// the Runtime API, stays warm between them, and gets a twin when two events come at once.
package lambda

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
)

// ErrKilled is the end of an invocation whose context was cancelled.
var ErrKilled = errors.New("the function was killed")

// ErrFailed is an error that the function returned.
var ErrFailed = errors.New("the function failed")

// Function is a program and its idle processes. It is safe for concurrent use.
type Function struct {
	Path string
	// Env is all that the program sees of an environment, apart from Lambda's own variables.
	Env []string

	// OwnKeys gives each process credentials in its environment, as Lambda does.
	OwnKeys bool

	mu   sync.Mutex
	idle []*sandbox
}

// Environment keeps a program that uses an AWS SDK on loopback, talking to endpoint only.
func Environment(endpoint, region string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=" + region, "AWS_DEFAULT_REGION=" + region,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=/dev/null", "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
		// Without this the CloudFormation plugin calls CloudWatch at its real address.
		"AWS_SAM_LOCAL=true",
		// Whatever ignores the endpoint meets a closed port.
		"HTTPS_PROXY=http://127.0.0.1:1", "NO_PROXY=127.0.0.1,localhost",
	}
}

// Result is what an invocation gave.
type Result struct {
	Response []byte
	// Output is what it wrote to stdout.
	Output []byte
}

// Invoke sends one event, which is made once the process and its keys are known. Cancelling ctx kills the process.
func (f *Function) Invoke(ctx context.Context, event func(own iam.Credentials) []byte) (r Result, err error) {
	s, err := f.sandbox()
	if err != nil {
		return r, err
	}
	r.Response, err = s.invoke(ctx, event(s.keys))
	// Lambda allows so many, and a warm function must not pile them up. Only Linux tells.
	const maxDescriptors = 1024
	if open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.process.Process.Pid)); len(open) > maxDescriptors {
		err = fmt.Errorf("the function holds %d file descriptors", len(open))
	}
	if r.Output = s.printed(); err != nil {
		s.stop()
		return r, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle = append(f.idle, s)
	return r, nil
}

func (f *Function) sandbox() (*sandbox, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.idle) == 0 {
		return start(f)
	}
	s := f.idle[0]
	f.idle = f.idle[1:]
	return s, nil
}

// PeakMemory is the most that any idle process has used.
func (f *Function) PeakMemory() (peak int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.idle {
		peak = max(peak, PeakMemory(s.process.Process.Pid))
	}
	return peak
}

// PeakMemory is the most that a running process has used, in bytes. It is zero where /proc does not tell.
func PeakMemory(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	var kib int
	if _, line, found := strings.Cut(string(status), "VmHWM:"); found {
		_, _ = fmt.Sscan(line, &kib)
	}
	return kib << 10
}

// Close stops the idle processes.
func (f *Function) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.idle {
		s.stop()
	}
	f.idle = nil
}
