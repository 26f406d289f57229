package lambda

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
)

const (
	// timeout is in real time. It is what CloudFormation gives an invocation.
	timeout = 60 * time.Second
	// MaxPayload is Lambda's limit on an event and on a response.
	MaxPayload = 6 << 20
)

// sandbox is one process and the Runtime API that it talks to.
type sandbox struct {
	process *exec.Cmd
	server  *httptest.Server
	keys    iam.Credentials
	// stdout is a file, so that all of an invocation's output is there when it ends.
	stdout  *os.File
	read    int64
	output  tail
	events  chan []byte
	results chan result
	exited  chan struct{}
}

type result struct {
	body   []byte
	failed bool
}

func start(f *Function) (_ *sandbox, err error) {
	s := &sandbox{events: make(chan []byte, 1), results: make(chan result, 1), exited: make(chan struct{})}
	if s.stdout, err = os.CreateTemp("", "eks-upgrade-sim-"); err != nil {
		return nil, err
	}
	_ = os.Remove(s.stdout.Name()) // It lives on while it is open.
	mux := http.NewServeMux()
	mux.HandleFunc("GET /2018-06-01/runtime/invocation/next", s.next)
	mux.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/{outcome}", s.finish)
	s.server = httptest.NewServer(mux)

	s.process = exec.Command(f.Path)
	s.process.Env = append(slices.Clone(f.Env), "AWS_LAMBDA_RUNTIME_API="+s.server.Listener.Addr().String())
	if f.OwnKeys {
		s.keys = iam.NewCredentials()
		s.process.Env = append(s.process.Env, s.keys.Environment()...)
	}
	s.process.Stdout, s.process.Stderr = s.stdout, &s.output
	if err := s.process.Start(); err != nil {
		s.server.Close()
		return nil, errors.Join(fmt.Errorf("starting the function: %w", err), s.stdout.Close())
	}
	go func() {
		_ = s.process.Wait() // Any exit is a fault, which invoke reports.
		close(s.exited)
	}()
	return s, nil
}

func (s *sandbox) next(w http.ResponseWriter, r *http.Request) {
	select {
	case event := <-s.events:
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", rand.Text())
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(timeout).UnixMilli(), 10))
		_, _ = w.Write(event)
	case <-r.Context().Done():
	}
}

func (s *sandbox) finish(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	w.WriteHeader(http.StatusAccepted)
	s.results <- result{body, err != nil || r.PathValue("outcome") != "response"}
}

func (s *sandbox) invoke(ctx context.Context, event []byte) ([]byte, error) {
	s.events <- event
	select {
	case r := <-s.results:
		switch {
		case ctx.Err() != nil:
			return nil, ErrKilled
		case r.failed:
			return nil, fmt.Errorf("%w: %s", ErrFailed, r.body)
		case len(r.body) > MaxPayload:
			return nil, errors.New("the function's response is over Lambda's limit")
		}
		return r.body, nil
	case <-ctx.Done():
		return nil, ErrKilled
	case <-s.exited:
		return nil, fmt.Errorf("the function exited (%v): %s", s.process.ProcessState, s.output.String())
	case <-time.After(timeout):
		return nil, fmt.Errorf("the function timed out: %s", s.output.String())
	}
}

func (s *sandbox) printed() []byte {
	text, _ := io.ReadAll(io.NewSectionReader(s.stdout, s.read, 1<<30)) // What can be read is all there is.
	s.read += int64(len(text))
	return text
}

func (s *sandbox) stop() {
	defer s.stdout.Close()
	_ = s.process.Process.Kill() // It may have exited.
	<-s.exited
	s.server.CloseClientConnections()
	s.server.Close()
}

// tail keeps the end of what a process printed.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 4 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
