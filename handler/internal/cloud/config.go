// Package cloud sets up the AWS SDK for short invocations, and says what its errors mean.
package cloud

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

// Configure returns a copy of cfg whose calls set the clock and retry only briefly.
// Longer waits happen between invocations, where they cost nothing.
//
// All its clients share one pool of connections, which release closes. The SDK would give each client
// a pool of its own, and a warm function would run out of file descriptors.
func Configure(cfg aws.Config, clock *Clock) (_ aws.Config, release func()) {
	base, ok := cfg.HTTPClient.(*awshttp.BuildableClient) // It has the user's CA bundle.
	if !ok {
		base = awshttp.NewBuildableClient()
	}
	web := &http.Client{Transport: base.GetTransport(), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	cfg.HTTPClient = web
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), clock.listen)
	cfg.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts = 3
			o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
				return rand.N(25 * time.Millisecond << attempt), nil
			})
		})
	}
	return cfg, web.CloseIdleConnections
}
