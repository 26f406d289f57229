// Package cloud sets up the AWS SDK for short invocations, and says what its errors mean.
package cloud

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

// Configure returns a copy of cfg whose calls set the clock and retry only briefly.
// Longer waits happen between invocations, where they cost nothing.
func Configure(cfg aws.Config, clock *Clock) aws.Config {
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), clock.listen)
	cfg.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts = 3
			o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
				return rand.N(25 * time.Millisecond << attempt), nil
			})
		})
	}
	return cfg
}
