package world

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/test/internal/clock"
	"github.com/eks-upgrade/eks-upgrade/test/internal/lambda"
	"github.com/eks-upgrade/eks-upgrade/test/internal/wire"
)

// servedSpeed makes a hop last five real seconds. A lease then lasts over half a second.
const servedSpeed = 120

// Serve lets time run fast while a program that waits in real time uses the world.
func (w *World) Serve(program func() error) error {
	if w.Clock.Speed == nil {
		w.Clock.Speed = func(bool) float64 { return servedSpeed }
		defer func() { w.Clock.Speed = nil }()
	}
	return w.Run(func(p *clock.Process) (err error) {
		p.Await(func() { err = program() })
		return err
	})
}

// functions is Lambda's Invoke.
type functions map[string]*lambda.Function

func (functions) Protocol() wire.Protocol { return wire.RESTJSON }

func (f functions) Prepare(r *wire.Request) (*wire.Operation, error) {
	name := strings.TrimSuffix(strings.TrimPrefix(r.Path, "/2015-03-31/functions/"), "/invocations")
	if r.Method != http.MethodPost || name == r.Path {
		return nil, wire.NotSimulated("Lambda's " + r.Method + " " + r.Path)
	}
	name = strings.TrimPrefix(name, wire.ARN("lambda", "function:"))
	function := f[name]
	return &wire.Operation{Action: "InvokeFunction", Resource: wire.ARN("lambda", "function:"+name), Target: name, Run: func() (any, error) {
		switch {
		case function == nil:
			return nil, wire.Errorf(http.StatusNotFound, "ResourceNotFoundException", "Function not found: %s", name)
		case len(r.Body) > lambda.MaxPayload:
			return nil, wire.Errorf(http.StatusRequestEntityTooLarge, "RequestTooLargeException", "Request must be smaller than 6291456 bytes")
		}
		return wire.Later(func(w http.ResponseWriter) { call(w, function, r.Body) }), nil
	}}, nil
}

// typeFunction is how `cfn test` reaches the handler. It signs nothing.
func (w *World) typeFunction(response http.ResponseWriter, r *http.Request) {
	if event, err := io.ReadAll(r.Body); err == nil {
		call(response, w.Registry.Function, event)
	}
}

func call(w http.ResponseWriter, function *lambda.Function, event []byte) {
	response, err := function.Invoke(context.Background(), event)
	if err != nil {
		w.Header().Set("X-Amz-Function-Error", "Unhandled")
		wire.RESTJSON.Respond(w, "", wire.Object{"errorMessage": err.Error()})
		return
	}
	_, _ = w.Write(response) // A caller that was killed no longer listens.
}
