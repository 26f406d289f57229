package tape

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/ami"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/invoke"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/kubernetes"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lambda"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// Replay stands in for the recorded build up to a moment. It then puts in that moment's table,
// and the world's own functions take over.
type Replay struct {
	// Arrived, if set, is called at the moment, under the clock's lock.
	Arrived func()

	world *world.World
	rest  Tape
	table []byte
	done  bool
	err   error
}

// Play prepares a replay up to the named moment.
func Play(w *world.World, t Tape, moment string, table []byte) (*Replay, error) {
	at := len(t) - len(t.From(moment))
	if at == len(t) {
		return nil, fmt.Errorf("the tape has no moment %s", moment)
	}
	// The catalog knows an image only once it has been looked up, and a tape has no reads.
	for v := ami.Oldest; v <= ami.Newest; v++ {
		w.Images.Releases("AL2023_x86_64_STANDARD", v)
	}
	rest := slices.DeleteFunc(slices.Clone(t[:at]), func(e Entry) bool { return e.Moment != "" })
	r := &Replay{world: w, rest: rest, table: table}
	w.Runner.Instead = func(*lambda.Function) invoke.Invoker { return r }
	return r, nil
}

// Done reports whether the moment has come.
func (r *Replay) Done() bool { return r.done }

// Err is set if the simulator no longer does what it did for the recording.
func (r *Replay) Err() error { return r.err }

func (r *Replay) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("the simulator or the story has changed since the recording: "+format, args...)
	}
}

func (r *Replay) next() Entry {
	e := r.rest[0]
	r.rest = r.rest[1:]
	return e
}

func (r *Replay) arrive() {
	r.done = true
	r.world.Runner.Instead = nil
	if err := importTable(r.world, r.table); err != nil {
		r.fail("%w", err)
	}
	if r.Arrived != nil {
		r.Arrived()
	}
}

// Invoke implements [invoke.Invoker] with the tape's next invocation.
func (r *Replay) Invoke(_ context.Context, event func(iam.Credentials) []byte) (lambda.Result, error) {
	w := r.world
	keys := iam.NewCredentials()
	answerTo := responseURL.Find(event(keys))
	var caller *gateway.Caller
	w.Clock.Do(func() {
		caller = w.Gateway.Caller(keys.AccessKeyID)
		if e := r.next(); e.Invoke != caller.Invocation.Line() || !e.At.Equal(w.Clock.Now()) {
			r.fail("%s came at %s, where the tape has %q at %s", caller.Invocation.Line(), w.Clock.Now(), e.Invoke, e.At)
		}
	})

	end := &End{Killed: true}
	for len(r.rest) > 0 && r.rest[0].Invoke == "" {
		switch e := r.next(); {
		case e.End != nil:
			end = e.End
		case strings.HasPrefix(e.Call.Line, "answer:"):
			put := httptest.NewRequest(http.MethodPut, string(answerTo), bytes.NewReader(e.Call.Body))
			w.Custom.ServeHTTP(httptest.NewRecorder(), put)
		default:
			w.Clock.Do(func() { r.call(caller, e.Call, answerTo) })
		}
	}
	if len(r.rest) == 0 {
		w.Clock.Do(r.arrive)
	}
	switch {
	case end.Killed:
		return lambda.Result{}, lambda.ErrKilled
	case end.Failed:
		return lambda.Result{}, lambda.ErrFailed
	}
	return lambda.Result{Response: end.Response}, nil
}

// Commands replays what the CLI did after the last invocation, each call at its time.
func (r *Replay) Commands(p *clock.Process) error {
	person := &gateway.Caller{Session: &iam.Session{Role: iam.Administrator()}}
	for len(r.rest) > 0 {
		e := r.next()
		p.Sleep(e.At.Sub(r.world.Clock.Now()))
		r.call(person, e.Call, nil)
	}
	r.arrive()
	return r.err
}

func (r *Replay) call(caller *gateway.Caller, c *Call, answerTo []byte) {
	body := bytes.ReplaceAll(c.Body, []byte(noURL), answerTo)
	service, _, _ := strings.Cut(c.Line, ":")
	if service == "kubernetes" {
		request := kubernetes.Request{Cluster: c.Cluster, Method: c.Method, Path: c.Path, ContentType: c.ContentType, Body: body}
		if status, _ := server(r.world).Handler(request); status != http.StatusOK {
			r.fail("%s got the status %d", c.Line, status)
		}
		return
	}

	path, err := url.PathUnescape(c.Path)
	var op *wire.Operation
	if err == nil {
		op, err = services(r.world)[service].Prepare(&wire.Request{
			By: caller.Invocation, Role: caller.Session.Role, Method: c.Method, Path: path, RawPath: c.Path, Action: c.Action, Values: c.Values, Body: body,
		})
	}
	if err == nil {
		_, err = op.Run()
	}
	if err != nil {
		r.fail("%s: %w", c.Line, err)
		return
	}
	r.world.Journal.Add(&journal.Call{By: caller.Invocation, Action: service + ":" + op.Action, Target: op.Target, Writes: true})
}
