package cloud

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

const (
	// quickAttempts is how often a call is tried before the invocation gives up and asks for another.
	quickAttempts = 3
	// burstAttempts is the same for a call that is throttled in a burst of the client's own.
	burstAttempts = 9
	// burstCalls is how many successful calls make a burst.
	burstCalls = 20
)

// retryer backs off for longer when its own client has used up AWS's token bucket, which refills
// within seconds. Throttling that others cause may last, and is waited out between invocations.
type retryer struct {
	aws.RetryerV2
	succeeded atomic.Int32
}

func newRetryer() aws.Retryer {
	return &retryer{RetryerV2: retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = burstAttempts
		o.RateLimiter = ratelimit.None
	})}
}

// GetAttemptToken counts the calls that succeed.
func (r *retryer) GetAttemptToken(context.Context) (release func(error) error, _ error) {
	return func(err error) error {
		if err == nil {
			r.succeeded.Add(1)
		}
		return nil
	}, nil
}

// RetryDelay is the pause after a failed attempt, or the call's error if there is to be no other.
func (r *retryer) RetryDelay(attempt int, err error) (time.Duration, error) {
	switch {
	case throttled(err) && r.succeeded.Load() >= burstCalls:
		pause := min(100*time.Millisecond<<attempt, 2*time.Second)
		return pause/2 + rand.N(pause/2), nil
	case attempt < quickAttempts:
		return rand.N(25 * time.Millisecond << attempt), nil
	default:
		return 0, err
	}
}

func throttled(err error) bool {
	return status(err) == http.StatusTooManyRequests || retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == aws.TrueTernary
}
