package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// signals turns SIGINT, SIGTERM and SIGHUP into the end of a context.
type signals struct {
	// discarded receives the signals that must never end the process. Nothing reads it.
	discarded chan os.Signal
	stop      context.CancelFunc
}

// catchSignals returns a context that ends with the first signal. A second SIGINT or SIGTERM ends
// the process at once. A second SIGHUP does not, since a terminal that closes may cause several.
func catchSignals() (context.Context, *signals) {
	s := &signals{discarded: make(chan os.Signal, 1)}
	caught := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if underNohup := signal.Ignored(syscall.SIGHUP); !underNohup {
		caught = append(caught, syscall.SIGHUP)
		signal.Notify(s.discarded, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), caught...)
	s.stop = stop
	context.AfterFunc(ctx, stop)
	return ctx, s
}

// surviveClosedOutput keeps the process alive if its output is a pipe whose reader has ended.
// In `eks-upgrade apply | tee log`, Ctrl-C ends tee before the temporary changes are undone.
func (s *signals) surviveClosedOutput() { signal.Notify(s.discarded, syscall.SIGPIPE) }

func (s *signals) release() {
	s.stop()
	signal.Stop(s.discarded)
}
