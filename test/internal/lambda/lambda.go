// Package lambda runs a built function as Lambda does: as a process that fetches its events from
// the Runtime API, stays warm between them, and gets a twin when two events come at once.
package lambda

import (
	"context"
	"errors"
	"sync"
)

// ErrKilled is the end of an invocation whose context was cancelled.
var ErrKilled = errors.New("the function was killed")

// Function is a program and its idle processes. It is safe for concurrent use.
type Function struct {
	Path string
	// Env is all that the program sees of an environment, apart from Lambda's own variables.
	Env []string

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

// Invoke sends one event and returns the response. Cancelling ctx kills the process.
func (f *Function) Invoke(ctx context.Context, event []byte) ([]byte, error) {
	s, err := f.sandbox()
	if err != nil {
		return nil, err
	}
	response, err := s.invoke(ctx, event)
	if err != nil {
		s.stop()
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle = append(f.idle, s)
	return response, nil
}

func (f *Function) sandbox() (*sandbox, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.idle) == 0 {
		return start(f.Path, f.Env)
	}
	s := f.idle[0]
	f.idle = f.idle[1:]
	return s, nil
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
