package tape

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/invoke"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/kubernetes"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lambda"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// Moment is a place at which to save the table: just before a call, just after one, or else at the
// end of an invocation. The first place that fits is taken. Only calls that succeed count, and
// Before cannot name a write to the table.
type Moment struct {
	Name          string
	Before, After pattern.Words
	// Has, if set, must be in the table or in what the invocation has written. Backslashes are ignored.
	Has string
}

// Recorder makes a tape.
type Recorder struct {
	Tape Tape
	// Tables has the table at each moment that has come, by the moment's name.
	Tables map[string][]byte
	// Puts has each write to the table.
	Puts []*Call
	// Step is kept by the caller, and noted with each moment.
	Step int

	world   *world.World
	moments []Moment
	// invocation is where the latest one starts on the tape.
	invocation int
	err        error
}

// Record starts to record everything that is written in a world.
func Record(w *world.World, moments ...Moment) *Recorder {
	r := &Recorder{Tables: map[string][]byte{}, world: w, moments: moments}
	for name, service := range services(w) {
		w.Gateway.Route(name, recordedService{service, name, r})
	}
	server(w).Handler = r.kubernetes(server(w).Handler)
	w.Custom.Received = func(body []byte) { r.wrote(&Call{Line: "answer:Put", Body: body}) }
	w.Journal.Watch(func(e journal.Entry) {
		if invocation, ok := e.(*journal.Invocation); ok {
			r.invocation = len(r.Tape)
			r.add(Entry{Invoke: invocation.Line()})
		}
	})
	w.Runner.Instead = func(f *lambda.Function) invoke.Invoker { return recordedFunction{f, r} }
	return r
}

// Err says what could not be recorded, and which moments never came.
func (r *Recorder) Err() error {
	err := r.err
	for _, m := range r.moments {
		if r.Tables[m.Name] == nil {
			err = errors.Join(err, fmt.Errorf("the moment %s never came", m.Name))
		}
	}
	return err
}

func (r *Recorder) add(e Entry) {
	e.At = r.world.Clock.Now()
	r.Tape = append(r.Tape, e)
}

func (r *Recorder) wrote(c *Call) {
	if !json.Valid(c.Body) {
		c.Body = nil
	}
	c.Body = responseURL.ReplaceAll(c.Body, []byte(noURL))
	if strings.HasPrefix(c.Line, "dynamodb:") {
		r.Puts = append(r.Puts, c)
	} else {
		// The table is still as it was before the call.
		r.save(func(m Moment) bool { return m.Before != "" && m.Before.Match(c.Line) })
		r.add(Entry{Call: c})
	}
	r.save(func(m Moment) bool { return m.After != "" && m.After.Match(c.Line) })
}

// save keeps the table for the moments that are now.
func (r *Recorder) save(fits func(Moment) bool) {
	for _, m := range r.moments {
		if r.Tables[m.Name] != nil || !fits(m) {
			continue
		}
		table, tableErr := exportTable(r.world)
		written, tapeErr := r.Tape[r.invocation:].Encode()
		r.err = errors.Join(r.err, tableErr, tapeErr)
		if strings.Contains(strings.ReplaceAll(string(table)+string(written), `\`, ""), m.Has) {
			r.Tables[m.Name] = table
			r.add(Entry{Moment: m.Name, Step: r.Step})
		}
	}
}

func (r *Recorder) kubernetes(next kubernetes.Handler) kubernetes.Handler {
	return func(request kubernetes.Request) (int, any) {
		if request.Method == http.MethodGet || strings.HasSuffix(request.Path, "reviews") {
			return next(request)
		}
		call := &Call{
			Line: "kubernetes:" + request.Method + " " + request.Path, Cluster: request.Cluster, Method: request.Method,
			Path: request.Path, ContentType: request.ContentType, Body: request.Body,
		}
		status, result := next(request)
		if status == http.StatusOK {
			r.wrote(call)
		}
		return status, result
	}
}

type recordedService struct {
	wire.Service
	name     string
	recorder *Recorder
}

func (s recordedService) Prepare(request *wire.Request) (*wire.Operation, error) {
	op, err := s.Service.Prepare(request)
	if err != nil || !op.Writes {
		return op, err
	}
	line := (&journal.Call{Action: s.name + ":" + op.Action, Target: op.Target}).Line()
	call := &Call{Line: line, Method: request.Method, Path: request.RawPath, Action: request.Action, Values: request.Values, Body: request.Body}
	run := op.Run
	op.Run = func() (any, error) {
		result, err := run()
		if err == nil {
			s.recorder.wrote(call)
		}
		return result, err
	}
	return op, nil
}

type recordedFunction struct {
	function *lambda.Function
	recorder *Recorder
}

func (f recordedFunction) Invoke(ctx context.Context, event func(iam.Credentials) []byte) (lambda.Result, error) {
	result, err := f.function.Invoke(ctx, event)
	end := &End{Response: result.Response, Killed: errors.Is(err, lambda.ErrKilled), Failed: errors.Is(err, lambda.ErrFailed)}
	f.recorder.world.Clock.Do(func() {
		f.recorder.add(Entry{End: end})
		f.recorder.save(func(m Moment) bool { return m.Before == "" && m.After == "" })
	})
	return result, err
}
