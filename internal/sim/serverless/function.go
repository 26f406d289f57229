// Package serverless simulates deployed Lambda functions, and the SQS queues that feed them.
package serverless

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/invoke"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lambda"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// Service holds the account's functions and queues.
type Service struct {
	Runner *invoke.Runner
	// Twice delivers every message and every asynchronous event a second time.
	Twice     bool
	Functions map[string]*Function
	Queues    map[string]*Queue

	// causes remembers what each invocation was about, so that the messages it sends are about the same.
	causes map[*journal.Invocation]cause
	latest cause
}

// New returns a service that holds nothing.
func New(runner *invoke.Runner) *Service {
	return &Service{Runner: runner, Functions: map[string]*Function{}, Queues: map[string]*Queue{}, causes: map[*journal.Invocation]cause{}}
}

// Function is a deployed function.
type Function struct {
	*lambda.Function
	Name    string
	Role    *iam.Role
	Timeout time.Duration
	// Loops lets a chain of messages go on past 16.
	Loops       bool
	DeadLetters *Queue
}

// Subject is what a chain of invocations is about.
type Subject interface {
	// About describes an invocation that starts now.
	About() journal.Invocation
	Started(*journal.Invocation)
}

type cause struct {
	Subject
	hops int
}

// Function finds one by name or ARN, or returns nil.
func (s *Service) Function(name string) *Function {
	return s.Functions[strings.TrimPrefix(name, wire.ARN("lambda", "function:"))]
}

// run returns the response, which is nil if the invocation failed.
func (s *Service) run(p *clock.Process, f *Function, event []byte, c cause) (response []byte) {
	last := s.Runner.Run(p, invoke.Job{
		Function: f.Function, Role: f.Role, About: c.About(), Context: iam.Context{"lambda:SourceFunctionArn": wire.ARN("lambda", "function:"+f.Name)},
		Event: func(iam.Credentials) []byte { return event },
		Started: func(i *journal.Invocation) {
			s.causes[i], s.latest = c, c
			c.Started(i)
		},
	})
	return last.Response
}

// Continue delivers an event from a queue outside the simulator, as part of the latest chain.
func (s *Service) Continue(p *clock.Process, f *Function, event []byte) { s.run(p, f, event, s.latest) }

// InvokeAsync is how CloudFormation calls a function: Lambda tries three times, then dead-letters the event.
func (s *Service) InvokeAsync(f *Function, event []byte, subject Subject) {
	s.deliveries(func(p *clock.Process) {
		for _, wait := range []time.Duration{0, time.Minute, 2 * time.Minute} {
			if p.Sleep(wait); s.run(p, f, event, cause{Subject: subject}) != nil {
				return
			}
		}
		if f.DeadLetters != nil {
			s.enqueue(f.DeadLetters, message{body: string(event), cause: cause{Subject: subject}}, 0)
		}
	})
}

func (s *Service) deliveries(deliver func(*clock.Process)) {
	s.Runner.Clock.Go(deliver)
	if s.Twice {
		s.Runner.Clock.After(time.Second, func() { s.Runner.Clock.Go(deliver) })
	}
}

// Close stops every function.
func (s *Service) Close() {
	for _, f := range s.Functions {
		f.Close()
	}
}

// Lambda is the Invoke API.
type Lambda struct{ *Service }

// Protocol implements [wire.Service].
func (Lambda) Protocol() wire.Protocol { return wire.RESTJSON }

// Prepare implements [wire.Service].
func (l Lambda) Prepare(r *wire.Request) (*wire.Operation, error) {
	name := strings.TrimSuffix(strings.TrimPrefix(r.Path, "/2015-03-31/functions/"), "/invocations")
	if r.Method != http.MethodPost || name == r.Path {
		return nil, wire.NotSimulated("Lambda's " + r.Method + " " + r.Path)
	}
	name = strings.TrimPrefix(name, wire.ARN("lambda", "function:"))
	return &wire.Operation{Action: "InvokeFunction", Resource: wire.ARN("lambda", "function:"+name), Target: name, Run: func() (any, error) {
		f := l.Function(name)
		switch {
		case f == nil:
			return nil, wire.Errorf(http.StatusNotFound, "ResourceNotFoundException", "Function not found: %s", name)
		case len(r.Body) > lambda.MaxPayload:
			return nil, wire.Errorf(http.StatusRequestEntityTooLarge, "RequestTooLargeException", "Request must be smaller than 6291456 bytes")
		}
		return wire.Later(func(w http.ResponseWriter) { Respond(w, f.Function, r.Body) }), nil
	}}, nil
}

// Respond invokes a function, and answers as Invoke does.
func Respond(w http.ResponseWriter, f *lambda.Function, event []byte) {
	result, err := f.Invoke(context.Background(), func(iam.Credentials) []byte { return event })
	if err != nil {
		w.Header().Set("X-Amz-Function-Error", "Unhandled")
		wire.RESTJSON.Respond(w, "", wire.Object{"errorMessage": err.Error()})
		return
	}
	_, _ = w.Write(result.Response) // A caller that was killed no longer listens.
}
