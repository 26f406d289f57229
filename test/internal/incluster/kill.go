package incluster

import (
	"context"
	"sync"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/invoke"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lambda"
)

// Killer ends the handler's process at a moment that is not one of its calls to AWS.
type Killer struct {
	mu sync.Mutex
	// stop kills the invocation under way, and waits for it. It is nil while there is none.
	stop func()
}

// NewKiller runs the handler's later invocations so that they can be killed.
func (c *Cluster) NewKiller() *Killer {
	k := &Killer{}
	c.Runner.Instead = func(f *lambda.Function) invoke.Invoker { return killable{k, f} }
	return k
}

// Kill sends SIGKILL to the invocation under way, and waits for its process to end.
// It reports false if there is none, or another call has just killed it.
func (k *Killer) Kill() bool {
	stop := k.swap(nil)
	if stop == nil {
		return false
	}
	stop()
	return true
}

func (k *Killer) swap(stop func()) func() {
	k.mu.Lock()
	defer k.mu.Unlock()
	previous := k.stop
	k.stop = stop
	return previous
}

type killable struct {
	killer   *Killer
	function *lambda.Function
}

func (k killable) Invoke(ctx context.Context, event func(iam.Credentials) []byte) (lambda.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan struct{})
	defer close(ended)
	k.killer.swap(func() {
		cancel()
		<-ended
	})
	defer k.killer.swap(nil)
	return k.function.Invoke(ctx, event)
}
