package engine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/unavailable"
)

// How long errors that may pass are retried, without an invocation going through.
const (
	workPatience  = 15 * time.Minute
	stackPatience = 5 * time.Minute
	stopPatience  = 3 * time.Minute
	// reachPatience is for the first try of the Kubernetes API, which many upgrades do without.
	reachPatience = 8 * time.Second
)

// restorePatience is how long an undo waits for EKS to restore the maxUnavailable of managed groups.
const restorePatience = 5 * time.Minute

// Transient reports whether trying again may help.
func Transient(err error) bool {
	return cloud.Transient(err) || kube.Transient(err) || kube.Unreachable(err) || errors.Is(err, store.ErrLeased)
}

// retryable reports whether err may pass, and there is time left to wait for that.
func (in *invocation) retryable(err error, patience time.Duration) bool {
	return (Transient(err) && in.patient(patience)) || in.awaitsRestore(err)
}

// awaitsRestore has its own time limit, which earlier retries or a killed invocation do not use up.
func (in *invocation) awaitsRestore(err error) bool {
	return errors.As(err, new(unavailable.Restoring)) && seconds(in.Cursor.Restoring) < restorePatience && !in.overdue()
}

func (in *invocation) patient(patience time.Duration) bool {
	return seconds(in.Cursor.Retrying) < patience && !in.overdue()
}

// overdue reports whether the front end needs its final answer now.
func (in *invocation) overdue() bool {
	return in.Abort != "" || (!in.Deadline.IsZero() && in.Now().After(in.Deadline))
}

// retry waits longer the longer the errors have lasted.
func (in *invocation) retry(err error) Outcome {
	in.Cursor.Polling = false
	if restoring, _ := errors.AsType[unavailable.Restoring](err); in.awaitsRestore(err) {
		if !Transient(err) {
			in.Cursor.Retrying = 0
		}
		o := in.again(run.Soon, restoring.Wait())
		o.Again.Cursor.Restoring += int(o.Again.Delay.Seconds())
		return o
	}
	delay := min(max(seconds(in.Cursor.Retrying), 4*time.Second), time.Minute)
	o := in.again(delay, "a retry: "+cloud.Explain(err))
	o.Again.Cursor.Retrying += int(o.Again.Delay.Seconds())
	return o
}

func (in *invocation) again(delay time.Duration, waiting string) Outcome {
	delay = jitter(delay, in.StackID+"/"+in.id.ClusterName, in.Now())
	return Outcome{Again: &Again{Delay: delay, Cursor: in.Cursor, Waiting: waiting}}
}

// jitter takes up to a quarter off a delay, so that runs which began together do not poll together.
// It draws from who asks and when, not from chance, so that a simulated run can be replayed.
func jitter(delay time.Duration, who string, now time.Time) time.Duration {
	draw := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, who, "@", now.Unix()))))
	return max(time.Second, (delay - time.Duration(draw.Int64N(int64(delay/4+1)))).Round(time.Second))
}
