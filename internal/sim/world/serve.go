package world

import (
	"io"
	"net/http"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/serverless"
)

// servedSpeed makes a hop last five real seconds. A lease then lasts over half a second.
const servedSpeed = 120

// Serve lets time run fast while a program that waits in real time uses the world.
func (w *World) Serve(program func() error) error {
	if w.Clock.Speed == nil {
		w.Clock.Speed = w.Hurry(servedSpeed)
		defer func() { w.Clock.Speed = nil }()
	}
	return w.Run(func(p *clock.Process) (err error) {
		p.Await(func() { err = program() })
		return err
	})
}

// Hurry is a speed for the clock that slows to real time while a stack's handler runs.
func (w *World) Hurry(speed float64) func(bool) float64 {
	return func(bool) float64 {
		if w.Runner.Running > 0 {
			return 1
		}
		return speed
	}
}

// typeFunction is how `cfn test` reaches the handler. It signs nothing.
func (w *World) typeFunction(response http.ResponseWriter, r *http.Request) {
	if event, err := io.ReadAll(r.Body); err == nil {
		serverless.Respond(response, w.Registry.Function, event)
	}
}
